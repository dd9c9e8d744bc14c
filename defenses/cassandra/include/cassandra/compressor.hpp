// From a branch's targets, one at a time, to its stored trace (section 4.2 of Cassandra's paper).
// Runs of one target become the vanilla trace. In that, the k-mer that repeats furthest becomes a
// pattern. Only a window of the vanilla trace is ever held.
#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "cassandra/traces.hpp"

namespace cassandra {

class Compressor {
public:
  Compressor(std::uint64_t pc, std::uint8_t length)
      : branch_{pc, Hint::untraced, length, {}, {}, {}} {}

  void add(std::uint64_t target) {
    ++decisions;
    if (target != target_ || run_ == most_repetitions) [[unlikely]] {
      vanilla_size += target != target_;
      end_run();
      target_ = target;
    }
    ++run_;
  }

  Branch finish() {
    if (vanilla_size == 1)
      return {branch_.pc, Hint::single_target, branch_.length, {target_}, {}, {}};
    end_run();
    digest(0);
    if (branch_.far_targets.size() > far_offsets)
      return {branch_.pc, Hint::untraced, branch_.length, {}, {}, {}};
    keep_one_period();
    while (join_commonest_pair()) continue;
    lay_out();
    return branch_;
  }

  std::uint64_t decisions = 0;
  std::uint64_t vanilla_size = 0;

private:
  using Pattern = std::vector<PatternElement>;
  struct Token {
    std::uint32_t pattern, count;
    bool operator==(const Token &) const = default;
  };
  static constexpr std::size_t window = 4096, lookahead = 1024;

  void end_run() {
    if (run_ == 0) return;
    const auto distance = static_cast<std::int64_t>(target_ - branch_.pc) / 2;
    std::int64_t offset = distance;
    if (distance < lowest_offset + far_offsets || distance > highest_offset) {
      auto &far = branch_.far_targets;
      offset = std::find(far.begin(), far.end(), target_) - far.begin();
      if (offset == std::ssize(far) && offset <= far_offsets) far.push_back(target_);
      offset += lowest_offset;
    }
    pending_.push_back({static_cast<std::int16_t>(offset), run_});
    run_ = 0;
    if (pending_.size() == window) digest(lookahead);
  }

  // How many times the k-mer repeats from `at`.
  std::size_t repeats(const PatternElement *kmer, std::size_t k, std::size_t at) const {
    std::size_t count = 0;
    for (; at + k <= pending_.size() && std::equal(kmer, kmer + k, &pending_[at]); at += k) ++count;
    return count;
  }

  void digest(std::size_t leave) {
    std::size_t at = 0;
    while (at + leave < pending_.size()) {
      const Pattern *last = tokens_.empty() ? nullptr : &known_[tokens_.back().pattern];
      std::size_t k = last != nullptr ? last->size() : 0;
      std::size_t count = last != nullptr ? repeats(last->data(), k, at) : 0;
      if (count == 0) {
        k = count = 1;
        for (std::size_t size = 1; size <= entry_elements; ++size)
          if (const std::size_t n = repeats(&pending_[at], size, at); n > 1 && n * size > k * count)
            k = size, count = n;
      }
      const auto first = pending_.begin() + static_cast<std::ptrdiff_t>(at);
      push(tokens_, {number_of({first, first + static_cast<std::ptrdiff_t>(k)}),
                     static_cast<std::uint32_t>(count)});
      at += k * count;
    }
    pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(at));
  }

  static void push(std::vector<Token> &tokens, Token next) {
    if (!tokens.empty() && tokens.back().pattern == next.pattern &&
        tokens.back().count <= UINT32_MAX - next.count)
      tokens.back().count += next.count;
    else
      tokens.push_back(next);
  }

  std::uint32_t number_of(const Pattern &pattern) {
    const std::string key(reinterpret_cast<const char *>(pattern.data()),
                          pattern.size() * sizeof(PatternElement));
    const auto [found, added] = numbers_.try_emplace(key, known_.size());
    if (added) known_.push_back(pattern);
    return found->second;
  }

  // The End of Trace starts it again, so a trace that repeats itself is stored once.
  void keep_one_period() {
    std::vector<std::size_t> border(tokens_.size() + 1);
    for (std::size_t i = 1, k = 0; i < tokens_.size(); border[++i] = k) {
      while (k > 0 && tokens_[i] != tokens_[k]) k = border[k];
      k += tokens_[i] == tokens_[k];
    }
    const std::size_t period = tokens_.size() - border.back();
    if (tokens_.size() % period == 0) tokens_.resize(period);
    if (tokens_.size() == 1) tokens_[0].count = 1;
  }

  // A k-mer that is frequent without repeating back to back is worth a pattern too.
  bool join_commonest_pair() {
    const auto size_of = [&](Token token) { return known_[token.pattern].size() * token.count; };
    const auto key_at = [&](std::size_t i) {
      return std::array{tokens_[i].pattern, tokens_[i].count, tokens_[i + 1].pattern,
                        tokens_[i + 1].count};
    };
    std::map<std::array<std::uint32_t, 4>, std::size_t> seen;
    std::size_t best = 0, gain = 0;
    for (std::size_t i = 0; i + 1 < tokens_.size(); ++i) {
      const std::size_t size = size_of(tokens_[i]) + size_of(tokens_[i + 1]);
      if (size > entry_elements) continue;
      // It has to pay for its place in the pattern set, and for the pass that finds it.
      const std::size_t uses = ++seen[key_at(i)], cost = size + tokens_.size() / 64;
      if (uses > cost + gain) best = i, gain = uses - cost;
    }
    if (gain == 0) return false;

    Pattern joined;
    for (const Token token : {tokens_[best], tokens_[best + 1]})
      for (std::uint32_t i = 0; i < token.count; ++i)
        joined.insert(joined.end(), known_[token.pattern].begin(), known_[token.pattern].end());
    const Token both{number_of(joined), 1};
    std::vector<Token> shorter;
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      const bool matches = i + 1 < tokens_.size() && key_at(i) == key_at(best);
      push(shorter, matches ? both : tokens_[i]);
      i += matches;
    }
    tokens_ = std::move(shorter);
    keep_one_period();
    return true;
  }

  // Patterns overlap wherever they can; the longest go first.
  void lay_out() {
    std::map<std::uint32_t, std::uint32_t> index;
    for (const Token token : tokens_) index[token.pattern];
    Pattern &set = branch_.patterns;
    for (std::size_t size = entry_elements; size > 0; --size)
      for (auto &[number, place] : index) {
        const Pattern &pattern = known_[number];
        if (pattern.size() != size) continue;
        place = set.size() - std::min(set.size(), window);
        while (!std::equal(set.begin() + place,
                           set.begin() +
                               static_cast<std::ptrdiff_t>(std::min(set.size(), place + size)),
                           pattern.begin()))
          ++place;
        for (std::size_t i = set.size() - place; i < size; ++i) set.push_back(pattern[i]);
      }
    for (const Token token : tokens_)
      branch_.trace.push_back({index[token.pattern],
                               static_cast<std::uint32_t>(known_[token.pattern].size()),
                               token.count});
    branch_.trace.push_back({0, 0, 0});
    const bool fits = std::max(branch_.trace.size(), set.size()) <= entry_elements;
    branch_.hint = fits ? Hint::short_trace : Hint::long_trace;
  }

  Branch branch_;
  std::uint64_t target_ = 1; // No instruction's address.
  std::uint16_t run_ = 0;
  Pattern pending_;
  std::vector<Token> tokens_;
  std::vector<Pattern> known_;
  std::map<std::string, std::uint32_t> numbers_;
};

} // namespace cassandra
