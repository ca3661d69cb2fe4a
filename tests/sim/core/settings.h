#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The machine as the environment describes it; control.h lists the variables.
namespace weft::sim {

struct Card {
  int index = 0;        ///< In CUDA's order, with every card visible.
  int capability = 90;  ///< Major * 10 + minor.
  uint64_t memory_bytes = 0;
  uint64_t context_bytes = 0;
  bool exclusive = false;
  bool prohibited = false;
  bool has_mps = false;
  bool hides_mps = false;
  bool is_mig_instance = false;

  std::string name() const;
  /// As in "GPU-" or "MIG-", and 8-4-4-4-12 hex digits.
  std::string uuid() const;
};

/// A process's use of a card.
struct Tenant {
  unsigned pid = 0;
  uint64_t bytes = 0;
  unsigned load = 0;
};

struct Settings {
  Settings();

  /// The other processes that use the card now.
  std::vector<Tenant> others_on(const Card& card) const;
  void log_context(const Card& card) const;

  std::vector<Card> cards;
  int driver_version = 0;
  int init_error = 0;
  // None for those of the headers.
  std::optional<int> cublas_version;
  std::optional<int> cudnn_version;
  std::optional<int> nccl_version;
  std::string others_file;
  std::string context_log;
};

/// The indices of the cards that CUDA_VISIBLE_DEVICES names, in its order, repeats included.
std::vector<int> visible_cards(const std::vector<Card>& cards);

}  // namespace weft::sim
