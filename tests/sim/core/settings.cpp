#include "sim/core/settings.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

namespace weft::sim {
namespace {

std::string text_of(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? text : "";
}

std::vector<std::string> entries_of(const char* variable) {
  std::istringstream list(text_of(variable));
  std::vector<std::string> entries;
  for (std::string entry; std::getline(list, entry, ',');) entries.push_back(entry);
  return entries;
}

std::optional<int> leading_number(const std::string& text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && number >= 0 ? std::optional(number) : std::nullopt;
}

int number_of(const char* variable, int otherwise, size_t position = 0) {
  const std::vector<std::string> entries = entries_of(variable);
  if (entries.empty()) return otherwise;
  const std::optional<int> number = leading_number(entries[std::min(position, entries.size() - 1)]);
  if (!number) {
    fmt::print(stderr, "weft-sim: {} must hold numbers, not '{}'\n", variable, text_of(variable));
    std::_Exit(2);
  }
  return *number;
}

std::optional<int> number_if_set(const char* variable) {
  return text_of(variable).empty() ? std::nullopt : std::optional(number_of(variable, 0));
}

/// The card with this index, or the only one whose UUID starts so.
std::optional<int> card_named(const std::string& entry, const std::vector<Card>& cards) {
  if (!entry.starts_with("GPU-") && !entry.starts_with("MIG-")) {
    const std::optional<int> index = leading_number(entry);
    return index < std::ssize(cards) ? index : std::nullopt;
  }
  const auto matches = [&](const Card& card) { return card.uuid().starts_with(entry); };
  if (std::ranges::count_if(cards, matches) != 1) return std::nullopt;
  return std::ranges::find_if(cards, matches)->index;
}

}  // namespace

std::string Card::name() const {
  switch (capability) {
    case 70: return "Tesla V100-SXM2-32GB";
    case 75: return "Tesla T4";
    case 80: return "NVIDIA A100-SXM4-80GB";
    case 90: return "NVIDIA H100 80GB HBM3";
    default: return fmt::format("NVIDIA sm_{}", capability);
  }
}

std::string Card::uuid() const {
  return fmt::format("{}-{:02x}5e1f0c-9b3d-4e7a-8c21-00f4d6b2a9{:02x}",
                     is_mig_instance ? "MIG" : "GPU", 0xa0 + index, index);
}

Settings::Settings()
    : driver_version(number_of("WEFT_SIM_DRIVER", 13000)),
      init_error(number_of("WEFT_SIM_INIT_ERROR", 0)),
      cublas_version(number_if_set("WEFT_SIM_CUBLAS")),
      cudnn_version(number_if_set("WEFT_SIM_CUDNN")),
      nccl_version(number_if_set("WEFT_SIM_NCCL")),
      others_file(text_of("WEFT_SIM_OTHERS")),
      context_log(text_of("WEFT_SIM_CONTEXT_LOG")) {
  for (int index = 0; index < number_of("WEFT_SIM_GPUS", 1); ++index) {
    const uint64_t mebibytes = number_of("WEFT_SIM_MEMORY_MIB", 81920, index);
    cards.push_back(
        {.index = index,
         .capability = number_of("WEFT_SIM_CAPABILITY", 90, index),
         .memory_bytes = mebibytes << 20,
         .context_bytes = static_cast<uint64_t>(number_of("WEFT_SIM_CONTEXT_MIB", 0, index)) << 20,
         .exclusive = number_of("WEFT_SIM_EXCLUSIVE", 0, index) != 0,
         .prohibited = number_of("WEFT_SIM_PROHIBITED", 0, index) != 0,
         .has_mps = number_of("WEFT_SIM_MPS", 0, index) != 0,
         .hides_mps = number_of("WEFT_SIM_MPS", 0, index) == 2,
         .is_mig_instance = number_of("WEFT_SIM_MIG", 0, index) != 0});
  }
}

std::vector<Tenant> Settings::others_on(const Card& card) const {
  std::ifstream file(others_file);
  std::vector<Tenant> tenants;
  int index = 0;
  uint64_t mebibytes = 0;
  for (Tenant tenant; file >> index >> tenant.pid >> mebibytes >> tenant.load;) {
    tenant.bytes = mebibytes << 20;
    if (index == card.index) tenants.push_back(tenant);
  }
  return tenants;
}

void Settings::log_context(const Card& card) const {
  if (context_log.empty()) return;
  std::ofstream(context_log, std::ios::app) << card.index << ' ' << getpid() << '\n';
}

std::vector<int> visible_cards(const std::vector<Card>& cards) {
  std::vector<int> visible;
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) {
    for (const Card& card : cards) visible.push_back(card.index);
  }
  for (const std::string& entry : entries_of("CUDA_VISIBLE_DEVICES")) {
    const std::optional<int> index = card_named(entry, cards);
    if (!index) break;
    visible.push_back(*index);
  }
  return visible;
}

}  // namespace weft::sim
