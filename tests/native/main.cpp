#include <cstdio>

#include "checks.hpp"
#include "huelex/runtime.hpp"

namespace checks {
namespace {

auto& registered() {
  static std::vector<std::pair<const char*, void (*)(const Answers&)>> all;
  return all;
}

int failures_on(const std::string& isa, const std::filesystem::path& folder) {
  set_isa(isa);
  Answers answers{Archive::read(folder / "answers.huelex"),
                  Archive::read(folder / "detector.huelex"), 0, 0};
  answers.width = answers.numbers("size")[0], answers.height = answers.numbers("size")[1];
  int failures = 0;
  for (const auto& [name, check] : registered()) {
    try {
      check(answers);
    } catch (const std::exception& error) {
      std::printf("FAILED on %s: %s: %s\n", isa.c_str(), name, error.what());
      ++failures;
    }
  }
  std::printf("%s: %zu of %zu checks passed\n", isa.c_str(), registered().size() - failures,
              registered().size());
  return failures;
}

}  // namespace

Registration::Registration(const char* name, void (*check)(const Answers&)) {
  registered().emplace_back(name, check);
}

}  // namespace checks

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: checks ANSWERS\n", stderr);
    return 2;
  }
  int failures = 0;
  for (const auto isa : huelex::supported_isas()) {
    failures += checks::failures_on(std::string(isa), argv[1]);
  }
  return failures > 0;
}
