// Throws through frames that have destructors.
#include <cstdio>
#include <stdexcept>

static int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

namespace shop
{
__attribute__((noinline)) int price(int item)
{
    Guard guard;
    if (item % 2)
        throw std::runtime_error("odd");
    return item;
}
} // namespace shop

int main()
{
    int sum = 0, caught = 0;
    for (int item = 0; item < 4000; item++) {
        try {
            Guard guard;
            sum += shop::price(item);
        } catch (const std::exception &) {
            caught++;
        }
    }
    std::printf("%d %d %d\n", sum, caught, destroyed);
}
