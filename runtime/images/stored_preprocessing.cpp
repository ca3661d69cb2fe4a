#include "weft/runtime/images/stored_preprocessing.h"

#include <nlohmann/json.hpp>

#include "weft/runtime/files/json_checks.h"
#include "weft/runtime/files/npy_format.h"
#include "weft/runtime/images/settings.h"
#include "weft/support/fail.h"

namespace weft::runtime {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::vector<std::string>;

constexpr const char* kSettings = "preprocessing.json";
constexpr std::array<std::pair<const char*, Array DataStatistics::*>, 3> kStatistics{{
    {"preprocessing/mean.npy", &DataStatistics::mean},
    {"preprocessing/deviation.npy", &DataStatistics::deviation},
    {"preprocessing/whitening.npy", &DataStatistics::whitening},
}};

template <class Visit>
void for_each_field(const Visit& visit) {
  for_each_preprocessing_setting(visit);
  visit("class_names", &Preprocessing::class_names);
  visit("feature_names", &Preprocessing::feature_names);
}

template <class Number>
Json encode(Number number) {
  return number;
}

/// Folders and columns may be named in any encoding. What is not UTF-8 becomes a list of bytes.
Json encode(const std::string& text) {
  try {
    return Json::parse(Json(text).dump());
  } catch (const Json::type_error&) {
    return std::vector<uint8_t>(text.begin(), text.end());
  }
}

Json encode(const Names& names) {
  Json list = Json::array();
  for (const std::string& name : names) list.push_back(encode(name));
  return list;
}

Json encode(DataLayout layout) { return to_string(layout); }

Json encode(const std::optional<ImageSize>& size) {
  return size ? Json::array({size->height, size->width}) : Json();
}

template <class Number>
void decode(const Json& json, Number& number) {
  if constexpr (std::is_integral_v<Number> && !std::is_same_v<Number, bool>) {
    number = static_cast<Number>(whole_number_in(json));
  } else {
    json.get_to(number);
  }
}

void decode(const Json& json, std::string& text) {
  if (json.is_array()) {
    for (const Json& byte : json) text += static_cast<char>(whole_number_in(byte));
  } else {
    json.get_to(text);
  }
}

void decode(const Json& json, Names& names) {
  for (const Json& name : json) decode(name, names.emplace_back());
}

void decode(const Json& json, DataLayout& layout) {
  layout = parse_data_layout(json.get<std::string>());
}

void decode(const Json& json, std::optional<ImageSize>& size) {
  if (!json.is_null()) size = {whole_number_in(json.at(0)), whole_number_in(json.at(1))};
}

}  // namespace

void store_preprocessing(const Preprocessing& preprocessing, ModelDefinition& members) {
  members.erase(kSettings);
  for (const auto& [name, statistic] : kStatistics) {
    members.erase(name);
    const Array& values = preprocessing.statistics.*statistic;
    if (!values.empty()) members[name] = encode_npy(values);
  }
  if (preprocessing == Preprocessing{}) return;
  Json json;
  for_each_field([&](const char* name, auto field) { json[name] = encode(preprocessing.*field); });
  members[kSettings] = json.dump(2) + "\n";
}

Preprocessing stored_preprocessing(const ModelDefinition& members) {
  Preprocessing preprocessing;
  if (!members.contains(kSettings)) return preprocessing;
  check_json_nesting(members.at(kSettings), kSettings);
  try {
    Json json = Json::parse(members.at(kSettings));
    for_each_field([&](const char* name, auto field) {
      decode(json.at(name), preprocessing.*field);
      json.erase(name);
    });
    if (!json.empty()) fail("its {} has the unknown setting '{}'", kSettings, json.begin().key());
  } catch (const Json::exception& error) {
    fail("its {} is damaged: {}", kSettings, error.what());
  }
  preprocessing.check();
  for (const auto& [name, statistic] : kStatistics) {
    if (!members.contains(name)) continue;
    preprocessing.statistics.*statistic =
        decode_npy(open_memory(name, std::as_bytes(std::span(members.at(name)))));
  }
  return preprocessing;
}

}  // namespace weft::runtime
