#include "support/settings.hpp"

#include <charconv>

#include "support/error.hpp"

namespace leaklab {
namespace {

std::string percent_decode(const std::string &encoded) {
  std::string decoded;
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    u8 byte = encoded[i];
    if (byte == '%' && i + 2 < encoded.size()) {
      std::from_chars(&encoded[i + 1], &encoded[i + 3], byte, 16);
      i += 2;
    }
    decoded.push_back(static_cast<char>(byte));
  }
  return decoded;
}

} // namespace

Settings Settings::parse(std::istream &text) {
  auto values = std::make_shared<Values>();
  for (std::string line; std::getline(text, line);) {
    if (line.empty()) continue;
    const auto equals = line.find('=');
    if (equals == std::string::npos) throw BadInput("the job's line \"" + line + "\" has no '='");
    (*values)[line.substr(0, equals)] = percent_decode(line.substr(equals + 1));
  }
  return {values, ""};
}

bool Settings::has(const std::string &key) const {
  const std::string group = prefix_ + key + ".";
  const auto member = values_->lower_bound(group);
  return values_->contains(prefix_ + key) ||
         (member != values_->end() && member->first.starts_with(group));
}

std::vector<Settings> Settings::list(const std::string &key) const {
  std::vector<Settings> items;
  while (has(key + "." + std::to_string(items.size())))
    items.push_back(at(key + "." + std::to_string(items.size())));
  return items;
}

const std::string &Settings::text(const std::string &key) const {
  const auto found = values_->find(prefix_ + key);
  if (found == values_->end()) throw BadInput("the job does not set " + prefix_ + key);
  return found->second;
}

std::vector<std::string> Settings::texts(const std::string &key) const {
  std::vector<std::string> items;
  while (has(key + "." + std::to_string(items.size())))
    items.push_back(text(key + "." + std::to_string(items.size())));
  return items;
}

u64 Settings::number(const std::string &key) const {
  const std::string &digits = text(key);
  const char *last = digits.data() + digits.size();
  u64 value = 0;
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error != std::errc{} || end != last)
    throw BadInput("the job's " + prefix_ + key + " is not a number: " + digits);
  return value;
}

} // namespace leaklab
