# From an apitrace dump of minetest: its frames, and the peaks of its textures and of its buffers. It knows only the
# calls that minetest makes, and tracks the bindings by itself.

function argument(name,    rest) {
    rest = substr($0, index($0, name " = ") + length(name) + 3)
    sub(/^&/, "", rest)
    sub(/[,)].*/, "", rest)
    return rest
}

function set(kind, name, bytes) {
    total[kind] += bytes - size[kind, name]
    size[kind, name] = bytes
    if (total[kind] > peak[kind])
        peak[kind] = total[kind]
}

BEGIN { unit = "GL_TEXTURE0" }
/ glXSwapBuffers\(/ { frames++ }
/ glActiveTexture\(/ { unit = argument("texture") }
/ glBindTexture\(/ { texture[unit] = argument("texture") }
/ glBindBufferARB\(/ { buffer[argument("target")] = argument("buffer") }
/ glTexImage2D\(.* level = 0, internalformat = GL_RGBA,/ { set("texture", texture[unit], 4 * argument("width") * argument("height")) }
/ glBufferDataARB\(/ { set("buffer", buffer[argument("target")], argument("size")) }
/ glDeleteTextures\(n = 1,/ { set("texture", argument("textures"), 0) }
/ glDeleteBuffersARB\(n = 1,/ { set("buffer", argument("buffers"), 0) }
END { print frames, peak["texture"] + 0, peak["buffer"] + 0 }
