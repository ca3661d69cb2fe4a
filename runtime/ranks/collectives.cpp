#include "weft/runtime/ranks/collectives.h"

#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <sstream>

#include "weft/runtime/ranks/courier.h"
#include "weft/runtime/ranks/mpi/loader.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/fail.h"

namespace weft::runtime {
namespace {

template <class Items>
void merge_through(Courier& courier, Items& items, RankChannel channel = RankChannel::data) {
  courier.wait(
      courier.start(std::as_writable_bytes(std::span(items)), Combination::any_bit, channel));
}

std::vector<std::string> gather_through(Courier& courier, std::string_view own) {
  std::vector<size_t> sizes(rank_count());
  sizes[this_rank()] = own.size();
  merge_through(courier, sizes);
  std::vector<size_t> starts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  std::string all(starts.back(), '\0');
  own.copy(all.data() + starts[this_rank()], own.size());
  merge_through(courier, all);
  std::vector<std::string> texts;
  for (size_t i = 0; i < sizes.size(); ++i) texts.push_back(all.substr(starts[i], sizes[i]));
  return texts;
}

/// A checksum beside its complement. Merged with any other, the two halves overlap.
uint64_t witness_of(std::string_view text) {
  const uint32_t sum = crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
  return uint64_t{sum} << 32 | ~sum;
}

bool is_unanimous(uint64_t witnesses) { return (witnesses >> 32 & witnesses) == 0; }

int64_t first_dissenter(const std::vector<std::string>& texts) {
  return std::ranges::find_if(texts, [&](const auto& text) { return text != texts[0]; }) -
         texts.begin();
}

std::string encode(const Facts& facts) {
  std::string bytes;
  for (const auto& [name, value] : facts)
    bytes += fmt::format("{}:{}{}:{}", name.size(), name, value.size(), value);
  return bytes;
}

Facts decode(const std::string& bytes) {
  std::istringstream stream(bytes);
  const auto next = [&] {
    size_t size = 0;
    (stream >> size).ignore();
    std::string text(size, '\0');
    stream.read(text.data(), size);
    return text;
  };
  Facts facts;
  while (stream.peek() != EOF) {
    const std::string name = next();
    facts[name] = next();
  }
  return facts;
}

Facts own_site() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string machine = host.data();
  std::ifstream("/proc/sys/kernel/random/boot_id") >> machine;
  std::error_code ignored;
  return {
      {"host", host.data()},
      {"machine", machine},
      {"network", machine + std::filesystem::read_symlink("/proc/self/ns/net", ignored).string()}};
}

struct World {
  Courier* courier = nullptr;
  std::vector<Site> sites;
  std::exception_ptr failure;  ///< MPI cannot be started twice.
  pid_t process = getpid();
};

std::atomic<bool> has_joined = false;

/// A forked child is no rank.
void part_at_exit(int exit_code, void* joined) {
  const auto& world = *static_cast<const World*>(joined);
  if (getpid() == world.process) world.courier->part(exit_code);
}

/// Never destroyed, as the courier's thread runs to the end of the process.
World* join_world() {
  auto* world = new World;
  try {
    world->courier = new Courier(load_mpi());
    world->courier->connect();
    on_exit(part_at_exit, world);
    std::vector<std::string> hosts;
    for (const std::string& text : gather_through(*world->courier, encode(own_site()))) {
      Facts site = decode(text);
      world->sites.push_back({site["host"], site["machine"], site["network"]});
      hosts.push_back(site["host"]);
    }
    world->courier->set_hosts(std::move(hosts));
    has_joined = true;
  } catch (const Error&) {
    world->failure = std::current_exception();
  }
  return world;
}

const World& world() {
  static const World* const kWorld = join_world();
  if (kWorld->failure) std::rethrow_exception(kWorld->failure);
  return *kWorld;
}

}  // namespace

Courier& courier() { return *world().courier; }

const std::vector<Site>& sites() { return world().sites; }

uint64_t meet(std::string_view occasion, uint64_t flags) {
  if (rank_count() == 1) return flags;
  std::array words{witness_of(occasion), flags};
  merge_through(courier(), words, RankChannel::meetings);
  if (is_unanimous(words[0])) return words[1];
  const std::vector<std::string> occasions = gather_through(courier(), occasion);
  const int64_t other = first_dissenter(occasions);
  fail(
      "the ranks are out of step: rank 0 is at {}, but {} is at {}; every rank must make the same "
      "calls, also in callbacks",
      occasions[0], courier().name_of(other), occasions[other]);
}

std::vector<std::string> gather(std::string_view occasion, std::string_view own) {
  if (rank_count() == 1) return {std::string(own)};
  meet(occasion);
  return gather_through(courier(), own);
}

void merge(std::span<std::byte> bytes) {
  if (rank_count() > 1) merge_through(courier(), bytes);
}

void require_agreement(std::string_view occasion, const Facts& own) {
  const std::string text = encode(own);
  if (is_unanimous(meet(occasion, witness_of(text)))) return;
  const std::vector<std::string> texts = gather_through(courier(), text);
  const int64_t other = first_dissenter(texts);
  std::map<std::string, std::array<std::string, 2>> values;
  for (const auto& [name, value] : decode(texts[other])) values[name][0] = value;
  for (const auto& [name, value] : decode(texts[0])) values[name][1] = value;
  std::string differences;
  for (auto& [name, both] : values) {
    std::ranges::replace(both, "", "none");
    if (both[0] != both[1])
      differences += fmt::format("\n  {}: {} there, {} on rank 0", name, both[0], both[1]);
  }
  fail("{} differs from rank 0 at {}; give all ranks the same program, settings and data:{}",
       courier().name_of(other), occasion, differences);
}

Facts facts_of_rank_0(std::string_view occasion, const Facts& own) {
  return decode(gather(occasion, this_rank() == 0 ? encode(own) : "")[0]);
}

void leave_to_rank_0(std::string_view occasion, const std::function<void()>& action) {
  if (rank_count() == 1) return action();
  enum Outcome : uint64_t { kDone, kUsersFault, kRunFailed };
  Outcome outcome = kDone;
  std::exception_ptr failure;
  std::string message;
  try {
    if (this_rank() == 0) action();
  } catch (const std::exception& error) {
    const bool is_users_fault = dynamic_cast<const Error*>(&error) != nullptr &&
                                dynamic_cast<const RunError*>(&error) == nullptr;
    outcome = is_users_fault ? kUsersFault : kRunFailed;
    failure = std::current_exception();
    message = error.what();
  }
  outcome = static_cast<Outcome>(meet(occasion, outcome));
  if (outcome == kDone) return;
  message = gather_through(courier(), message)[0];
  if (failure) std::rethrow_exception(failure);
  if (outcome == kUsersFault) throw Error(message);
  throw RunError(message);
}

std::optional<std::string> share_failure(const std::string& message, bool is_users_fault) {
  if (has_joined) return courier().give_up(message, is_users_fault);
  // If rank 0 has failed too, as is likely, the launcher ends this one meanwhile.
  if (this_rank() != 0) std::this_thread::sleep_for(std::chrono::seconds(3));
  return message;
}

}  // namespace weft::runtime
