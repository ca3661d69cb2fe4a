#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>

#include "checks.h"
#include "simulated_machine.h"
#include "weft/runtime/devices/device_choice.h"
#include "weft/runtime/devices/gpu_survey.h"
#include "weft/support/text.h"

// The driver reads its environment once, so this process never loads it: each job is a child.
namespace weft::runtime {
namespace {

using namespace testing;
using Say = std::function<void(const std::string&)>;

/// A process that says a few things, and then stays alive until this object ends.
class Job {
 public:
  explicit Job(const std::function<std::shared_ptr<void>(const Say&)>& work) {
    REQUIRE(pipe(pipe_) == 0);
    process_ = fork();
    REQUIRE(process_ >= 0);
    if (process_ == 0) run(work);
    close(pipe_[1]);
  }

  /// Says why it waits, if it does; then the devices' names, and the rest of the choice.
  explicit Job(DeviceWish wish)
      : Job([&](const Say& say) {
          wish.on_wait = [&](const Announcement& told) { say(told.text); };
          const DeviceChoice choice = choose_devices(wish);
          say(join(choice.names, ","));
          say(fmt::format("sm_{} {}", choice.architecture, choice.description));
          return choice.claim;
        }) {}

  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    close(pipe_[0]);
  }

  bool speaks_within(int milliseconds) const {
    pollfd wanted{.fd = pipe_[0], .events = POLLIN};
    return poll(&wanted, 1, milliseconds) == 1;
  }

  std::string next() const {
    std::string text;
    for (char c = 0; speaks_within(30'000) && read(pipe_[0], &c, 1) == 1 && c != 0;) text += c;
    return text;
  }

 private:
  [[noreturn]] void run(const std::function<std::shared_ptr<void>(const Say&)>& work) const {
    alarm(60);
    const Say say = [&](const std::string& text) {
      if (write(pipe_[1], text.c_str(), text.size() + 1) < 0) _exit(1);
    };
    try {
      const std::shared_ptr<void> kept = work(say);
      pause();
    } catch (const RunError& error) {
      say(std::string("failed: ") + error.what());
    } catch (const Error& error) {
      say(std::string("refused: ") + error.what());
    }
    _exit(0);
  }

  int pipe_[2] = {};
  pid_t process_ = 0;
};

DeviceWish needing(int64_t gib, const char* list, bool wait = false) {
  return {.list = list, .wait = wait, .bytes_per_device = [gib](const auto&, int64_t) {
            return gib << 30;
          }};
}

std::string chosen(const DeviceWish& wish) { return Job(wish).next(); }
std::string chosen(const char* list) { return chosen({.list = list}); }

void check_refused(const DeviceWish& wish, std::initializer_list<std::string_view> parts) {
  const std::string said = chosen(wish);
  check_contains(said, {"refused: "});
  check_contains(said, parts);
}

void check_falls_to_cpu(std::initializer_list<std::string_view> parts) {
  const Job job(DeviceWish{});
  CHECK(job.next() == "cpu:0");
  check_contains(job.next(), parts);
}

std::string uuid_of(int gpu) {
  const auto work = [&](const Say& say) {
    say(survey_gpus().gpus[gpu].uuid);
    return nullptr;
  };
  return Job(work).next();
}

TEST_CASE("every explicit form names its cards, and none creates a context") {
  const SimulatedMachine machine(3, {{"WEFT_SIM_CAPABILITY", "90,80,86"}});
  CHECK(chosen("gpu:1") == "gpu:1");
  CHECK(chosen("gpu:2,0") == "gpu:2,gpu:0");
  CHECK(chosen("gpu:0,0") == "gpu:0,gpu:0");
  CHECK(chosen("gpu:all") == "gpu:0,gpu:1,gpu:2");
  CHECK(chosen("cpu:1,gpu:2,cpu") == "cpu:1,gpu:2,cpu:0");
  const std::string uuid = uuid_of(2);
  CHECK(chosen({.list = uuid}) == "gpu:2");
  CHECK(chosen({.list = "gpu:1," + uuid.substr(0, 12)}) == "gpu:1,gpu:2");

  const Job job({.list = "gpu:0,2,2"});
  job.next();
  const std::string rest = job.next();
  check_contains(rest, {"sm_86 using gpu:0, NVIDIA H100", "\nusing gpu:2", "nvidia-smi 0", uuid,
                        "free of 80.0 GiB"});
  CHECK(std::ranges::count(rest, '\n') == 1);
  CHECK(machine.contexts().empty());
}

TEST_CASE("indices are CUDA's, after CUDA_VISIBLE_DEVICES") {
  const SimulatedMachine machine(3);
  const std::string first = uuid_of(0);
  const std::string last = uuid_of(2);
  const EnvironmentScope visible("CUDA_VISIBLE_DEVICES", "2,1");
  CHECK(chosen({.list = last}) == "gpu:0");
  CHECK(chosen("gpu:all") == "gpu:0,gpu:1");
  check_refused({.list = "gpu:2"}, {"'gpu:2'", "gpu:0 to gpu:1", "CUDA_VISIBLE_DEVICES='2,1'"});
  check_refused({.list = first}, {"no UUID begins with", first});
  check_refused({.list = "auto:3"}, {"'auto:3'", "gpu:0 to gpu:1"});
}

TEST_CASE("the start of a UUID must belong to one card") {
  const SimulatedMachine machine(2);
  const std::string start = uuid_of(0).substr(0, 5);
  REQUIRE(uuid_of(1).starts_with(start));
  check_refused({.list = start}, {"UUIDs begin with", start, "give more"});
}

TEST_CASE("only the default falls to the CPU, and it says why") {
  const auto check = [](const Variables& variables, std::string_view why) {
    const SimulatedMachine machine(1, variables);
    check_falls_to_cpu({"using the CPU", why});
    for (const char* list : {"gpu", "gpu:0", "gpu:all", "auto:1"})
      check_refused({.list = list, .wait = true}, {list, why});
  };
  check({{"WEFT_SIM_GPUS", "0"}}, "finds no GPU");
  check({{"CUDA_VISIBLE_DEVICES", ""}}, "CUDA_VISIBLE_DEVICES=''");
  check({{"WEFT_SIM_DRIVER", "11080"}}, "too old: it runs CUDA 11.8");
  check({{"WEFT_SIM_CAPABILITY", "70"}}, "is sm_70, and Weft needs sm_75");

  const SimulatedMachine machine(1, {{"WEFT_SIM_CUDNN", "8907"}});
  check_falls_to_cpu({"libcudnn.so.9", "needs cuDNN 9"});
}

TEST_CASE("tf32 needs a card that has it") {
  const SimulatedMachine machine(2, {{"WEFT_SIM_CAPABILITY", "75,80"}});
  CHECK(chosen({.tf32 = true}) == "gpu:1");
  check_refused({.list = "gpu:all", .tf32 = true}, {"gpu:0 (sm_75) has no tf32", "f32"});
  const EnvironmentScope visible("CUDA_VISIBLE_DEVICES", "0");
  check_refused({.tf32 = true}, {"sm_75", "the CPU has no tf32"});
}

TEST_CASE("bf16 needs a card that has it, or the CPU") {
  const SimulatedMachine machine(2, {{"WEFT_SIM_CAPABILITY", "75,80"}});
  CHECK(chosen({.bf16 = true}) == "gpu:1");
  CHECK(chosen({.list = "cpu", .bf16 = true}) == "cpu:0");
  check_refused({.list = "gpu:all", .bf16 = true}, {"gpu:0 (sm_75) has no bf16", "sm_80", "f16"});
  check_refused({.list = "gpu", .architecture = 75, .bf16 = true}, {"sm_75 has no bf16"});
}

TEST_CASE("an automatic choice takes the freest usable cards") {
  const SimulatedMachine machine(
      5, {{"WEFT_SIM_CAPABILITY", "70,90"}, {"WEFT_SIM_EXCLUSIVE", "0,1,0"}});
  machine.set_others("1 1 100 0\n2 1 30000 0\n3 1 20000 0\n4 1 10000 90\n");
  CHECK(chosen("") == "gpu:4");
  CHECK(chosen("gpu") == "gpu:4");
  CHECK(chosen("auto:2,cpu") == "gpu:3,gpu:4,cpu:0");
  check_refused({.list = "auto:4"}, {"gpu:0", "sm_70", "gpu:1 is in exclusive mode"});
  check_refused({.list = "gpu:1"}, {"exclusive mode", "process 1", "--wait"});
  machine.set_others("2 1 1 0\n3 1 1 0\n4 1 1 0\n");
  CHECK(chosen("") == "gpu:1");
}

TEST_CASE("a prohibited card is never chosen, and an exclusive one is shared through MPS") {
  const SimulatedMachine machine(
      3,
      {{"WEFT_SIM_PROHIBITED", "1,0"}, {"WEFT_SIM_EXCLUSIVE", "0,1"}, {"WEFT_SIM_MPS", "0,0,1"}});
  machine.set_others("1 1 30 0\n2 1 30 0\n");
  check_refused({.list = "gpu:0", .wait = true}, {"gpu:0 is in prohibited mode"});
  const Job first(DeviceWish{});
  CHECK(first.next() == "gpu:2");
  CHECK(chosen(needing(1, "gpu:2", /*wait=*/true)) == "gpu:2");
}

TEST_CASE("with a driver that cannot tell of MPS, its server is known by its name") {
  const SimulatedMachine machine(3, {{"WEFT_SIM_EXCLUSIVE", "1"}, {"WEFT_SIM_MPS", "2,2,0"}});
  const Job server([](const Say& say) {
    prctl(PR_SET_NAME, "nvidia-cuda-mps-server");
    say(std::to_string(getpid()));
    return nullptr;
  });
  machine.set_others(fmt::format("0 1 30 0\n1 {0} 30 0\n2 {0} 30 0\n", server.next()));
  check_refused({.list = "gpu:0"}, {"exclusive mode"});
  CHECK(chosen("gpu:1") == "gpu:1");
  check_refused({.list = "gpu:2"}, {"exclusive mode"});  // Its server is another user's.
}

TEST_CASE("a MIG instance is chosen by its UUID, or by its free memory") {
  const SimulatedMachine machine(3, {{"WEFT_SIM_MIG", "1"}});
  machine.set_others("0 1 3000 0\n2 1 3000 0\n");
  CHECK(chosen("MIG-a2") == "gpu:2");
  CHECK(chosen("") == "gpu:1");
}

TEST_CASE("without NVML a choice is still made") {
  const SimulatedMachine machine(2, {{"WEFT_SIM_MEMORY_MIB", "8192,16384"}});
  const EnvironmentScope broken = machine.replace("libnvidia-ml.so.1", "");
  const Job job(needing(4, "", /*wait=*/true));
  CHECK(job.next() == "gpu:1");
  check_contains(job.next(), {"(GPU-", "), 16.0 GiB"});
}

TEST_CASE("jobs that start together spread evenly over the cards") {
  const SimulatedMachine machine(4);
  for (const size_t jobs_per_card : {1, 2}) {
    std::deque<Job> jobs;
    while (jobs.size() < 4 * jobs_per_card) jobs.emplace_back(needing(1, ""));
    std::multiset<std::string> names;
    for (const Job& job : jobs) names.insert(job.next());
    for (const char* name : {"gpu:0", "gpu:1", "gpu:2", "gpu:3"})
      CHECK(names.count(name) == jobs_per_card);
  }
}

TEST_CASE("a claim steers other jobs until its owner is killed, and stops none") {
  const SimulatedMachine machine(2);
  machine.set_others("1 1 70000 0\n");
  {
    const Job owner(needing(1, "gpu:0"));
    REQUIRE(owner.next() == "gpu:0");
    CHECK(chosen(needing(1, "")) == "gpu:1");
    CHECK(chosen(needing(20, "")) == "gpu:0");  // Sharing beats not fitting.
    CHECK(chosen(needing(200, "gpu:0")) == "gpu:0");
    CHECK(chosen(needing(200, "auto:2")) == "gpu:0,gpu:1");
  }
  CHECK(chosen(needing(1, "")) == "gpu:0");
}

TEST_CASE("a process stays on its own card") {
  const SimulatedMachine machine(2);
  const Job job([](const Say& say) {
    const DeviceChoice first = choose_devices(needing(1, "gpu:1"));
    say(choose_devices(needing(1, "")).names[0]);
    return nullptr;
  });
  CHECK(job.next() == "gpu:1");
}

TEST_CASE("a job waits for memory or an exclusive card, and says so once") {
  const SimulatedMachine machine(3, {{"WEFT_SIM_EXCLUSIVE", "0,0,1"}});
  machine.set_others("0 1 71680 0\n1 1 71680 0\n2 1 1 0\n");
  const Job named(needing(5, "gpu:0,0", /*wait=*/true));
  const Job exclusive(needing(1, "gpu:2", /*wait=*/true));
  const Job any(needing(75, "", /*wait=*/true));
  check_contains(named.next(), {"waiting: gpu:0 has 10.0 GiB free", "needs about 11.0 GiB"});
  check_contains(exclusive.next(), {"waiting: gpu:2 is in exclusive mode"});
  check_contains(any.next(), {"waiting for any GPU"});
  CHECK_FALSE(named.speaks_within(1200));

  machine.set_others("0 1 60000 0\n2 1 1 0\n");
  CHECK(named.next() == "gpu:0,gpu:0");
  CHECK(any.next() == "gpu:1");
  machine.set_others("");
  CHECK(exclusive.next() == "gpu:2");
  CHECK(machine.contexts().empty());
}

TEST_CASE("a job waits for one that has chosen the card and taken no memory yet") {
  const SimulatedMachine machine(1);
  std::optional<Job> first(std::in_place, needing(50, "", /*wait=*/true));
  REQUIRE(first->next() == "gpu:0");
  CHECK(chosen(needing(20, "", /*wait=*/true)) == "gpu:0");
  const Job second(needing(50, "", /*wait=*/true));
  check_contains(second.next(), {"waiting", "29.0 GiB free"});
  first.reset();
  CHECK(second.next() == "gpu:0");
}

TEST_CASE("a wait that could never end is refused at once") {
  const SimulatedMachine machine(2, {{"WEFT_SIM_MEMORY_MIB", "81920,16384"}});
  check_refused(needing(80, "", /*wait=*/true), {"no wait would help", "81.0 GiB", "80.0 GiB"});
  check_refused(needing(20, "auto:2", /*wait=*/true), {"gpu:1 has 16.0 GiB", "smaller batch"});
  check_refused(needing(40, "gpu:0,0", /*wait=*/true), {"81.0 GiB"});

  machine.set_others("0 1 81000 0\n");
  const EnvironmentScope old("WEFT_SIM_CUDNN", "8907");
  check_refused(needing(20, "gpu:0", /*wait=*/true), {"needs cuDNN 9"});
}

}  // namespace
}  // namespace weft::runtime
