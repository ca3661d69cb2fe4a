#include "weft/runtime/ranks/roster.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "weft/runtime/ranks/ranks.h"
#include "weft/support/text.h"

namespace weft::runtime {

std::string Roster::name_of(int64_t rank) const {
  return fmt::format("rank {}{}", rank, hosts_.empty() ? "" : " on " + hosts_[rank]);
}

void Roster::listen(int64_t position) {
  using enum Notice::Kind;
  Notice notice;
  bool has_come = false;
  while (mpi_.receive(&notice, sizeof notice, has_come) == nullptr && has_come) {
    switch (notice.kind) {
      case departure:
        note({notice.number, notice.text.data(), notice.is_users_fault},
             /*tells=*/this_rank() == 0);
        break;
      case roll_call: send(notice.sender, {.kind = answer, .number = position}); break;
      case answer: positions_[notice.sender] = notice.number; break;
      case rescue: is_rescuing_ = notice.number != 0; break;
      case announcement: announcement_ = notice.text.data(); break;
    }
  }
}

void Roster::note(const Departure& departure, bool tells) {
  if (departure_ && departure_->exchanges <= departure.exchanges) return;
  departure_ = departure;
  if (!tells) return;
  send(this_rank() == 0 ? kAll : 0,
       {.kind = Notice::Kind::departure,
        .is_users_fault = departure.is_users_fault,
        .number = departure.exchanges},
       departure.reason);
}

void Roster::call_roll(int64_t position) {
  positions_.assign(rank_count(), std::nullopt);
  positions_[this_rank()] = position;
  send(kAll, {.kind = Notice::Kind::roll_call});
}

bool Roster::has_all_answers() const {
  return std::ranges::all_of(positions_, &std::optional<int64_t>::has_value);
}

std::string Roster::silent() const { return names_with(std::nullopt); }

std::string Roster::lagging() const {
  const auto [lowest, highest] = std::ranges::minmax(positions_);
  return lowest == highest ? "" : names_with(lowest);
}

void Roster::set_rescuing(bool is_rescuing) {
  if (this_rank() == 0 && std::exchange(is_rescuing_, is_rescuing) != is_rescuing)
    send(kAll, {.kind = Notice::Kind::rescue, .number = is_rescuing ? 1 : 0});
}

void Roster::announce(const std::string& failure) {
  send(kAll, {.kind = Notice::Kind::announcement}, failure);
}

void Roster::send(int64_t to, Notice notice, std::string_view text) {
  notice.sender = this_rank();
  text.copy(notice.text.data(), notice.text.size() - 1);
  const Notice& kept = sent_.emplace_back(notice);
  for (int other = 0; other < rank_count(); ++other) {
    if (other != this_rank() && (to == kAll || to == other)) mpi_.send(other, &kept, sizeof kept);
  }
}

std::string Roster::names_with(std::optional<int64_t> position) const {
  constexpr size_t kMostNames = 4;
  std::vector<std::string> names;
  for (int64_t other = 0; other < std::ssize(positions_); ++other) {
    if (positions_[other] == position) names.push_back(name_of(other));
  }
  if (names.size() > kMostNames) {
    names[kMostNames - 1] = fmt::format("{} more", names.size() - (kMostNames - 1));
    names.resize(kMostNames);
  }
  return join(names, " and ");
}

}  // namespace weft::runtime
