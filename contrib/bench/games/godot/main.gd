# Spins 300 sprites, each with a texture of 32 x 32 of its own, and quits after $FRAMES frames.
extends Node2D

var frames_left = int(OS.get_environment("FRAMES"))

func _ready():
	for i in range(300):
		var image = Image.new()
		image.create(32, 32, false, Image.FORMAT_RGBA8)
		image.fill(Color.from_hsv(i / 300.0, 1, 1))
		var sprite = Sprite.new()
		sprite.texture = ImageTexture.new()
		sprite.texture.create_from_image(image, 0)
		sprite.position = Vector2(i % 20 * 8, i / 20 * 8)
		sprite.scale = Vector2(0.2, 0.2)
		add_child(sprite)

func _process(delta):
	for sprite in get_children():
		sprite.rotate(delta)
	frames_left -= 1
	if frames_left == 0:
		get_tree().quit()
