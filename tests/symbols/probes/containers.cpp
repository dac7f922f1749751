// Allocates only through the standard library. It is built with and without inlining.
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace game
{

class world
{
    std::vector<double> heights;
    std::map<int, std::string> names;

  public:
    // 4,000,000 bytes.
    __attribute__((noinline)) void load_terrain(int count, const std::string &)
    {
        heights.resize(count); // the inlined call
    }

    // More than 2,000,000 bytes.
    __attribute__((noinline)) void name_actors()
    {
        for (int i = 0; i < 20000; i++)
            names[i].assign(100, 'x');
    }
};

template <typename Item> class pool
{
    std::unique_ptr<Item[]> items;

  public:
    // 1,000,000 bytes, for int.
    __attribute__((noinline)) void grow()
    {
        items = std::make_unique<Item[]>(250000);
    }
};

} // namespace game

int main(int argc, char **argv)
{
    static auto *world = new game::world;
    static auto *pool = new game::pool<int>;
    world->load_terrain(500000 * argc, argv[0]);
    std::thread([] { world->name_actors(); }).join();
    pool->grow();
}
