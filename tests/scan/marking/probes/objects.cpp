// Holds and loses C++ objects, through the pointers into their middles that the language makes.
#include "planted.h"

#include <map>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

// NOLINTBEGIN(*-naming,*-in-classes,*NewDeleteLeaks)
namespace game
{

struct Drawable {
    virtual ~Drawable() = default;
    long depth = 0;
};

struct Audible {
    virtual ~Audible() = default;
    long volume = 0;
};

struct Actor : Drawable, Audible {
    std::string name = std::string(99, 'a');
};

// A sector may own another, which its class must count once.
struct Sector {
    virtual ~Sector() = default;
    std::vector<char> cells = std::vector<char>(10000);
    std::unique_ptr<Sector> inner;
};

template <typename Item> struct Pool {
    virtual ~Pool() = default;
    Item item{};
};

struct Texture {
    virtual ~Texture() = default;
    char pixels[1000] = {};
};

struct World {
    virtual ~World() = default;
    std::map<int, Sector *> sectors;
    Audible *listener = new Actor;
    std::string *signs = new std::string[3]{std::string(199, 's')};
    std::shared_ptr<Texture> sky = std::make_shared<Texture>();
    Pool<int> *pool = new Pool<int>;
};

World *world;

} // namespace game

// It has the shape of an object with type information, but the name is the program's data.
struct Forgery {
    const void *type_info[2], *vtable[3];
    char name[32];
    const void **object;
} forged;

static APART void forge()
{
#ifdef __GXX_RTTI
    snprintf(forged.name, sizeof forged.name, "%dPassword", 8);
    memcpy(forged.type_info, static_cast<const void *>(&typeid(game::Sector)), sizeof(void *));
    forged.type_info[1] = forged.name;
    forged.vtable[1] = forged.type_info;
    forged.object = new const void *(&forged.vtable[2]);
#endif
}

static APART void plant()
{
    new game::Actor;
    new std::string[2]{std::string(299, 'l')};
    game::world = new game::World;
    for (int i = 0; i < 10; i++)
        (game::world->sectors[i] = new game::Sector)->inner = std::make_unique<game::Sector>();
    forge();
}
// NOLINTEND(*-naming,*-in-classes,*NewDeleteLeaks)

int main()
{
    plant();
    wipe_stack();
    wait_for_scans(nullptr);
}
