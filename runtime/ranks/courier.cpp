#include "weft/runtime/ranks/courier.h"

#include <cstdio>

#include "weft/runtime/host/float_mode.h"
#include "weft/runtime/host/signals_blocked.h"
#include "weft/runtime/ranks/mpi/loader.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/fail.h"
#include "weft/support/message.h"

namespace weft::runtime {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Seconds kDefaultTimeout{300};
/// Launchers are slow, whatever a step may take.
constexpr Seconds kLeastTimeToStart{60};
/// For an answer to a roll call.
constexpr Seconds kTimeToAnswer{2};
/// How long a rank that has failed waits for the others to notice.
constexpr Seconds kGrace{3};
constexpr Seconds kMoment{0.5};

/// The courier's thread shares a core with the kernels, so it is woken only for this much.
constexpr size_t kLeastBytesToWake = 64 << 10;
constexpr Seconds kShortestNap{500e-6};
constexpr Seconds kLongestNap{20e-3};

/// Like `poll_until`, and holds the lock only while it asks.
template <class Condition>
bool await(std::unique_lock<std::mutex>& lock, Seconds limit, const Condition& is_done) {
  lock.unlock();
  const bool result = poll_until(
      [&] {
        const std::lock_guard asking(*lock.mutex());
        return is_done();
      },
      limit);
  lock.lock();
  return result;
}

}  // namespace

Courier::Courier(Mpi& mpi)
    : mpi_(mpi),
      timeout_(seconds_in_variable("WEFT_RANK_TIMEOUT", kDefaultTimeout)),
      roster_(mpi),
      own_(kPieceBytes),
      result_(kPieceBytes) {}

void Courier::connect() {
  {
    const SignalsBlocked blocked;
    std::thread([this] { serve(); }).detach();
  }
  const Seconds limit = std::max(timeout_, kLeastTimeToStart);
  if (!poll_until([&] { return state_ != State::starting; }, limit)) {
    fail_run(
        "not all of the {} ranks have started within {:g} s; check that each runs this program, or "
        "raise WEFT_RANK_TIMEOUT",
        rank_count(), limit.count());
  }
  if (!start_failure_.empty()) refuse_launch(start_failure_);
}

void Courier::set_hosts(std::vector<std::string> hosts) {
  const Lock lock(mutex_);
  roster_.set_hosts(std::move(hosts));
}

Courier::Ticket Courier::start(std::span<std::byte> data, Combination combination,
                               RankChannel channel) {
  wait(started_ + 1 - kMostQueued);
  const Lock lock(mutex_);
  queue_[started_++ % kMostQueued] = {data, combination, channel};
  advance();
  if (data.size() >= kLeastBytesToWake) has_work_.notify_one();
  return started_;
}

void Courier::wait(Ticket ticket) {
  while (ended_ < ticket) {
    const auto has_moved = [&, pieces = pieces_ended_.load()] {
      const Lock lock(mutex_);
      advance();
      if (ended_ < ticket && is_halted()) throw_departure();
      return ended_ >= ticket || pieces_ended_ != pieces;
    };
    if (!comes_soon(has_moved)) poll_until(has_moved);
  }
}

void Courier::advance() {
  const FloatMode exact(/*flushes_denormals=*/false);  // Or sums would depend on who calls.
  while (ended_ < started_ && !is_halted()) {
    auto& [rest, combination, channel] = queue_[ended_ % kMostQueued];
    if (rest.empty()) {
      ++ended_;
      continue;
    }
    if (piece_.empty()) {
      piece_ = rest.first(std::min(std::ssize(rest), kPieceBytes));
      std::ranges::copy(piece_, own_.begin());
      if (!succeeds(mpi_.begin_all_reduce(channel, combination, own_.data(), result_.data(),
                                          piece_.size())))
        return;
    }
    bool has_ended = false;
    if (!succeeds(mpi_.test(channel, has_ended)) || !has_ended) return;
    std::copy_n(result_.begin(), piece_.size(), piece_.begin());
    rest = rest.subspan(piece_.size());
    piece_ = {};
    ++pieces_ended_;
  }
}

bool Courier::succeeds(const char* failure) {
  if (failure == nullptr) return true;
  roster_.depart({ended_, fmt::format("MPI failed at {}: {}; check the network between the ranks",
                                      name_of(this_rank()), failure)});
  return false;
}

bool Courier::is_halted() const {
  return roster_.departure() && ended_ >= roster_.departure()->exchanges;
}

void Courier::throw_departure() {
  has_failed_ = true;
  roster_.set_rescuing(true);
  const Departure& departure = *roster_.departure();
  if (departure.is_users_fault) throw Error(departure.reason);
  throw RunError(departure.reason);
}

void Courier::serve() {
  pthread_setname_np(pthread_self(), "weft-ranks");
  Lock lock(mutex_);
  int mpi_rank = 0;
  int mpi_count = 0;
  if (const char* failure = mpi_.start(mpi_rank, mpi_count)) {
    start_failure_ = failure;
  } else if (mpi_rank != this_rank() || mpi_count != rank_count()) {
    start_failure_ = fmt::format(
        "Open MPI knows it as rank {} of {}; use Open MPI's own mpirun, or srun --mpi=pmix",
        mpi_rank, mpi_count);
  } else {
    state_ = State::serving;
    keep_watch(lock);
    if (!has_loose_ends_[1]) mpi_.finish();
  }
  state_ = State::finished;
}

void Courier::keep_watch(Lock& lock) {
  // Rank 0 goes first, so that there is one roll call and one message.
  const Seconds patience = this_rank() == 0 ? timeout_ : timeout_ + 2 * kTimeToAnswer;
  Seconds stalled{0};
  while (state_ == State::serving) {
    const int64_t pieces = pieces_ended_;
    const bool is_busy = ended_ < started_ && !is_halted();
    const Clock::time_point bedtime = Clock::now();
    has_work_.wait_for(lock,
                       is_busy ? std::clamp(stalled / 32, kShortestNap, kLongestNap) : kLongestNap);
    advance();
    roster_.listen(position());
    // A far longer nap means that the job was suspended, and has not stalled.
    const Seconds nap = std::min<Seconds>(Clock::now() - bedtime, 10 * kLongestNap);
    stalled = is_busy && pieces_ended_ == pieces ? stalled + nap : Seconds(0);
    if (stalled < patience) continue;

    call_roll(lock);
    if (pieces_ended_ != pieces) continue;
    std::string reason = absentees(timeout_);
    if (reason.empty()) {
      reason = fmt::format(
          "all ranks have waited for each other for {:g} s; check that they make the same calls in "
          "the same order, and the network between them, or raise WEFT_RANK_TIMEOUT",
          timeout_.count());
    }
    roster_.depart({ended_, reason});
  }
}

void Courier::call_roll(Lock& lock) {
  roster_.call_roll(position());
  await(lock, kTimeToAnswer, [&] {
    roster_.listen(position());
    return roster_.has_all_answers();
  });
}

std::string Courier::absentees(Seconds waited) const {
  if (const std::string names = roster_.silent(); !names.empty()) {
    return fmt::format(
        "no answer from {} after {:g} s of waiting: the process is frozen or gone, or its machine "
        "cannot be reached; resume the run without it, or raise WEFT_RANK_TIMEOUT",
        names, waited.count());
  }
  const std::string names = roster_.lagging();
  if (names.empty()) return "";
  return fmt::format(
      "{} kept the others waiting for {:g} s, though still running; look for slow data, a slow "
      "callback, or a call that not all ranks make, or raise WEFT_RANK_TIMEOUT",
      names, waited.count());
}

void Courier::require_all_ranks() {
  const Lock lock(mutex_);
  if (roster_.departure()) throw_departure();
}

void Courier::blame_absentees(Seconds waited) {
  Lock lock(mutex_);
  call_roll(lock);
  const std::string reason = absentees(waited);
  if (reason.empty()) return;
  roster_.depart({ended_, reason});
  throw_departure();
}

std::optional<std::string> Courier::give_up(const std::string& message, bool is_users_fault) {
  Lock lock(mutex_);
  has_failed_ = true;
  const bool is_own = !roster_.departure() || roster_.departure()->reason != message;
  std::string named = is_own ? name_of(this_rank()) + ": " + message : message;
  roster_.depart({ended_, named, is_users_fault});
  if (this_rank() == 0) {
    roster_.announce(message);
    roster_.set_rescuing(false);
    return message;
  }
  await(lock, kGrace, [&] { return roster_.announcement().has_value(); });
  await_rescue(lock);
  // Rank 0 may know of other remedies, and a notice cuts a long message short.
  const std::string cause = message.substr(0, std::min<size_t>(message.find("; "), 1000));
  if (roster_.announcement().value_or("").find(cause) != std::string::npos) return std::nullopt;
  return named;
}

void Courier::part(int exit_code) {
  std::fflush(nullptr);  // The launcher may end this process as soon as another has ended.
  if (!await_parting()) {
    const Lock lock(mutex_);
    return mpi_.abort(exit_code != 0 ? exit_code : 1);
  }
  state_ = State::finishing;
  has_work_.notify_one();
  poll_until([&] { return state_ == State::finished; }, kLeastTimeToStart);
}

void Courier::await_rescue(Lock& lock) {
  await(lock, timeout_, [&] { return !roster_.is_rank_0_rescuing(); });
}

bool Courier::await_parting() {
  Lock lock(mutex_);
  roster_.set_rescuing(false);
  auto& [here, anywhere] = has_loose_ends_;
  here = ended_ < started_;
  if (mpi_.begin_all_reduce(RankChannel::parting, Combination::any_bit, &here, &anywhere, 1))
    return false;
  const auto parts_within = [&](Seconds limit) {
    return await(lock, limit, [&] {
      bool has_ended = false;
      return mpi_.test(RankChannel::parting, has_ended) == nullptr && has_ended;
    });
  };
  // Mostly all ranks end at once, and need no notice.
  if (parts_within(kMoment)) return true;
  roster_.depart({ended_, fmt::format("{} has ended, but the others went on; see its own output, "
                                      "and check that all ranks make the same calls",
                                      name_of(this_rank()))});
  if (has_failed_) {
    if (parts_within(kGrace)) return true;
    await_rescue(lock);
    return parts_within(kMoment);
  }

  // A rank may have work of its own left, for as long as it likes.
  while (!parts_within(timeout_)) {
    call_roll(lock);
    if (roster_.has_all_answers()) continue;
    if (parts_within(Seconds(0))) break;
    print_message(absentees(timeout_));
    return false;
  }
  return true;
}

}  // namespace weft::runtime
