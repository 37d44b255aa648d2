// libtare for C++11 and later. See libtare(3).
#ifndef TARE_HPP
#define TARE_HPP

#include "tare.h"

namespace tare
{

// One pass, which ends with the scope, also when an exception leaves it.
class scope
{
  public:
    explicit scope(tare_region *region) noexcept : region_(region)
    {
        tare_begin(region_);
    }
    explicit scope(const char *name) noexcept : scope(tare_region_get(name))
    {
    }
    ~scope()
    {
        tare_end(region_);
    }
    scope(const scope &) = delete;
    scope &operator=(const scope &) = delete;

  private:
    tare_region *region_;
};

// The same for a coroutine: pause it before a wait, and resume it on whichever thread goes on.
class pass
{
  public:
    explicit pass(tare_region *region) noexcept
    {
        tare_pass_begin(&pass_, region);
    }
    ~pass()
    {
        tare_pass_end(&pass_);
    }
    pass(const pass &) = delete;
    pass &operator=(const pass &) = delete;

    void pause() noexcept
    {
        tare_pass_pause(&pass_);
    }
    void resume() noexcept
    {
        tare_pass_resume(&pass_);
    }

  private:
    tare_pass pass_;
};

} // namespace tare

#define TARE_JOIN_(a, b) a##b
#define TARE_SCOPE_AT_(name, line)                                                                 \
    static tare_region *const TARE_JOIN_(tare_region_, line) = tare_region_get(name);              \
    const ::tare::scope TARE_JOIN_(tare_scope_, line)(TARE_JOIN_(tare_region_, line))

// Measures the rest of the enclosing block. The name is looked up only the first time.
#define TARE_SCOPE(name) TARE_SCOPE_AT_(name, __LINE__)

#endif
