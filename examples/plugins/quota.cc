/* Gives each process a quota of calls, and fails the rest with EDQUOT. It shows C++ in a plugin: containers,
 * exceptions, streams, and destructors.
 *
 *     lzbox-c++ -O2 -o quota.so quota.cc
 *     lzbox --plugin ./quota.so,calls=write,each=2 sh -c 'echo 1; echo 2; echo 3' */
#include <cerrno>
#include <iostream>
#include <lzbox/plugin.h>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <system_error>

namespace
{

class Ledger
{
  public:
    unsigned long quota = 0;

    ~Ledger()
    {
        for (const auto &[name, count] : counts)
            std::cerr << name << ": " << count << " made, " << (count > quota ? count - quota : 0)
                      << " refused" << std::endl;
    }

    void charge(const std::string &name)
    {
        const std::lock_guard<std::mutex> guard(lock);
        if (++counts[name] > quota)
            throw std::system_error(EDQUOT, std::generic_category(), name);
    }

    void clear()
    {
        counts.clear();
    }

  private:
    std::mutex lock;
    std::map<std::string, unsigned long> counts;
} ledger;

const char *start(const char * /* program */)
{
    try {
        ledger.quota = std::stoul(lz_setting("each") != nullptr ? lz_setting("each") : "");
    } catch (const std::logic_error &) {
        return "each takes a whole number";
    }
    return nullptr;
}

/* No exception may leave a hook. */
lz_verdict before(lz_call *call)
{
    try {
        ledger.charge(lz_call_name(call->number));
    } catch (const std::system_error &error) {
        call->result = -error.code().value();
        return LZ_DONE;
    }
    return LZ_CONTINUE;
}

void event(lz_event what, int32_t /* value */)
{
    if (what == LZ_FORK)
        ledger.clear();
}

} // namespace

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION, .settings = "each", .start = start, .before = before, .event = event};
