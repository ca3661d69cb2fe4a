#include "weft/runtime/cuda/communicators.h"

#include <cstdlib>
#include <numeric>
#include <utility>

#include "weft/runtime/ranks/collectives.h"
#include "weft/runtime/ranks/courier.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/fail.h"

namespace weft::runtime::cuda {
namespace {

/// Even within one process NCCL listens on TCP, by default where other machines can reach it.
void keep_off_the_network() {
  const auto is_near = [](const Site& site) { return site.network == sites()[0].network; };
  if (rank_count() == 1 || std::ranges::all_of(sites(), is_near))
    setenv("NCCL_SOCKET_IFNAME", "lo", /*overwrite=*/0);
  setenv("NCCL_RAS_ENABLE", "0", /*overwrite=*/0);
}

}  // namespace

Communicators::Communicators(const std::vector<const Card*>& cards, bool spans_processes,
                             const Settings& settings, Alarm& alarm)
    : settings_(settings), alarm_(alarm), size_(std::ssize(cards)) {
  for (const Card* card : cards) ranks_.emplace_back(*card);
  keep_off_the_network();
  const Current current = cards[0]->context().enter();
  try {
    if (!spans_processes || this_rank() == 0) check(nccl().ncclGetUniqueId(&id_), "start");
  } catch (const CallError& error) {
    throw cards[0]->explain(error, "while connecting the GPUs");
  }
  if (!spans_processes) return;
  constexpr std::string_view kOccasion = "the connecting of the GPUs";
  const std::vector<int64_t> counts = gather_values(kOccasion, size_);
  first_ = std::reduce(counts.begin(), counts.begin() + this_rank());
  size_ = std::reduce(counts.begin(), counts.end());
  id_ = gather_values(kOccasion, id_)[0];
}

void Communicators::connect(int64_t rank) {
  constexpr std::string_view kAction = "connect the GPUs";
  Rank& own = ranks_[rank];
  {
    const std::lock_guard lock(own.mutex);
    alarm_.check();
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    check(nccl().ncclCommInitRankConfig(&own.communicator, size_, id_, first_ + rank, &config),
          kAction);
  }
  settle(own, kAction, settings_.timeout);
}

void Communicators::all_reduce(int64_t rank, CUdeviceptr data, const AllReduce& step,
                               CUstream stream) {
  constexpr std::string_view kAction = "start an all-reduce";
  constexpr std::array kReductions{ncclSum, ncclMax, ncclMin};
  if (rank == 0 && spans_processes()) courier().count_exchange();
  Rank& own = ranks_[rank];
  {
    const std::lock_guard lock(own.mutex);
    alarm_.check();  // An abort follows the alarm, so the communicator is still there.
    const ncclResult_t status = nccl().ncclAllReduce(
        as_pointer(data), as_pointer(data), step.data.bytes / size_of(step.dtype),
        step.dtype == DType::f32 ? ncclFloat32 : ncclInt32,
        kReductions[static_cast<size_t>(step.reduction)], own.communicator, stream);
    check(status, kAction);
    if (status == ncclSuccess) return;
  }
  settle(own, kAction, settings_.timeout);
}

ncclResult_t Communicators::status_of(Rank& rank) {
  const std::lock_guard lock(rank.mutex);
  ncclResult_t status = ncclSuccess;
  if (rank.communicator == nullptr) return status;
  const Current current = rank.card.context().enter();
  const ncclResult_t asked = nccl().ncclCommGetAsyncError(rank.communicator, &status);
  return asked == ncclSuccess ? status : asked;
}

void Communicators::settle(Rank& rank, std::string_view action, Seconds limit) {
  const auto is_settled = [&] {
    const ncclResult_t status = status_of(rank);
    alarm_.check();
    check(status, action);
    return status == ncclSuccess;
  };
  if (!poll_until(is_settled, limit)) {
    throw CallError(fmt::format("NCCL could not {} within {:g} s", action, limit.count()),
                    CallError::Cause::link);
  }
}

void Communicators::check_health() {
  for (Rank& rank : ranks_) {
    try {
      check(status_of(rank), "keep its connection");
    } catch (const CallError& error) {
      throw rank.card.explain(error, "while exchanging data with the other GPUs");
    }
  }
}

void Communicators::close() {
  constexpr std::string_view kAction = "disconnect the GPUs";
  for (Rank& rank : ranks_) {
    const Current current = rank.card.context().enter();
    check(nccl().ncclCommFinalize(rank.communicator), kAction);
  }
  for (Rank& rank : ranks_) settle(rank, kAction, settings_.short_timeout());
  for (Rank& rank : ranks_) {
    const Current current = rank.card.context().enter();
    check(nccl().ncclCommDestroy(std::exchange(rank.communicator, nullptr)), kAction);
  }
}

/// An abort waits for the GPU, and perhaps for the other ranks' aborts. So each gets a thread of
/// its own, which is left behind if it never returns.
bool Communicators::abort() {
  const auto running = std::make_shared<std::atomic<int>>(0);
  for (Rank& rank : ranks_) {
    const std::lock_guard lock(rank.mutex);
    ncclComm_t communicator = std::exchange(rank.communicator, nullptr);
    if (communicator == nullptr) continue;
    ++*running;
    std::thread([running, communicator, context = rank.card.context().handle()] {
      {
        const Current current(context);
        nccl().ncclCommAbort(communicator);
      }
      --*running;
    }).detach();
  }
  if (!poll_until([&] { return *running == 0; }, settings_.short_timeout())) hangs_ = true;
  return !hangs_;
}

}  // namespace weft::runtime::cuda
