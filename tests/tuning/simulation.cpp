#include "tuning/simulation.h"

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "support/environment.h"

namespace cuttle::test {
namespace {

std::uint64_t addressOf(const MemorySpan& span) {
  return span.offset + (span.memory != nullptr ? span.memory->address() : 0);
}

Launch launchOf(const Call& call) {
  const struct {
    std::uint64_t in, out;
    std::int32_t n, step;
    float x;
  } values{addressOf(call.in), addressOf(call.out), call.n, call.step, call.x};
  Launch launch{.range = {3, call.offset, call.global, call.local},
                .buffers = {{0, call.in}, {1, call.out}}};
  launch.arguments.resize(28);
  std::memcpy(launch.arguments.data(), &values, launch.arguments.size());
  return launch;
}

void require(bool holds, const char* assumption) {
  if (!holds) throw std::logic_error(std::string("a variant wrongly assumes ") + assumption);
}

void checkAssumptions(const Variant& variant, const KernelInfo& info, const Call& call) {
  const Specialization& assumed = variant.specialization;
  const Launch launch = launchOf(call);
  for (std::size_t index = 0; index < info.arguments.size(); ++index) {
    const auto& [value, alignment] = assumed.arguments.at(index);
    const ArgumentInfo& argument = info.arguments[index];
    const auto* bytes = reinterpret_cast<const char*>(&launch.arguments[argument.offset]);
    require(value.empty() || value == std::string(bytes, argument.size), "a value");
    require(alignment == 0 || addressOf(index == 0 ? call.in : call.out) % alignment == 0,
            "an alignment");
  }
  const bool known = call.in.memory != nullptr && call.out.memory != nullptr;
  const bool apart = addressOf(call.in) + call.in.size <= addressOf(call.out) ||
                     addressOf(call.out) + call.out.size <= addressOf(call.in);
  require(!assumed.disjointBuffers || (known && apart), "disjoint buffers");
  require(!assumed.smallBuffers || (known && (call.in.size | call.out.size) >> 31 == 0), "sizes");
  require(!assumed.zeroOffset || call.offset == Size3{}, "no offset");
  std::size_t threads = 1;
  for (std::size_t d = 0; d < 3; ++d) {
    require((call.offset[d] + call.global[d]) >> 31 == 0, "narrow ids");
    require(!assumed.globalSize || (*assumed.globalSize)[d] == call.global[d], "a global size");
    require(!assumed.localSize ||
                ((*assumed.localSize)[d] == call.local[d] && call.global[d] % call.local[d] == 0),
            "a local size");
    threads *= assumed.block ? (*assumed.block)[d] : call.local[d];
    require(assumed.groupsPerBlock == 0 ||
                (*assumed.block)[d] * assumed.itemsPerThread[d] == call.local[d],
            "that a block is a group");
    if (d == 0 || !assumed.block) continue;
    const std::size_t span = (*assumed.block)[d] * assumed.itemsPerThread[d];
    require((call.global[d] + span - 1) / span <= 65'535, "that its grid fits");
  }
  require(threads <= variant.maxBlockThreads, "that its block fits");
}

}  // namespace

FakeMemory Call::first(std::uint64_t{1} << 40);
FakeMemory Call::second(std::uint64_t{2} << 40);

ScopedSetting::ScopedSetting(const char* name, const std::string& value) : name_(name) {
  if (const char* previous = std::getenv(name)) previous_ = previous;
  setenv(name, value.c_str(), 1);
}

ScopedSetting::~ScopedSetting() {
  previous_ ? setenv(name_, previous_->c_str(), 1) : unsetenv(name_);
}

FakeKernel::FakeKernel() {
  setenv("CUTTLE_CACHE_DIR", (scratchDirectory() / "cache").c_str(), 1);
  static std::uint64_t made = 0;
  key = {++made, 0};
  info = {.name = "k",
          .arguments = {{ArgumentKind::Global, 0, 8},
                        {ArgumentKind::Global, 8, 8},
                        {ArgumentKind::Value, 16, 4},
                        {ArgumentKind::Value, 20, 4},
                        {ArgumentKind::Value, 24, 4}},
          .argumentBytes = 28};
  code.uses = {{.writes = false}, {}, {.valueMatters = true}, {.valueMatters = true}, {}};
  code.isReshapable = true;
  code.traits = {.instructions = 20, .elementBytes = 4, .contiguousPercent = {100, 0, 0}};
}

Simulation::Simulation(const FakeKernel& kernel, Cost cost, bool creatorWaits)
    : kernel_(kernel), cost_(std::move(cost)) {
  tuner = createTuner({kernel.info, kernel.code, kernel.key, 132, creatorWaits}, *this);
}

std::shared_ptr<const Variant> Simulation::build(const Specialization& specialization) {
  const std::scoped_lock lock(mutex_);
  builds.push_back(specialization);
  if (buildsFail) return nullptr;
  auto variant = std::make_shared<Variant>();
  variant->specialization = specialization;
  variant->maxBlockThreads = maxBlockThreads;
  return variant;
}

void Simulation::inBackground(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
}

const Variant* Simulation::enqueue(const Call& call) {
  return start(tuner->choose(launchOf(call), call.local, 0), call);
}

Tuner::Choice Simulation::chooseBehind(std::uint64_t commands, const Call& call) const {
  return tuner->choose(launchOf(call), call.local, commands);
}

const Variant* Simulation::start(Tuner::Choice choice, const Call& call) {
  if (choice.provisional != 0)
    choice = tuner->reconsider(choice.provisional, launchOf(call), call.local);
  const Variant* variant = choice.variant;
  const std::uint64_t trial = choice.trial;
  if (variant != nullptr) checkAssumptions(*variant, kernel_.info, call);
  const std::scoped_lock lock(mutex_);
  const double cost = cost_(variant != nullptr ? &variant->specialization : nullptr, call);
  microseconds += cost;
  if (trial != 0) {
    ++trials;
    inFlight_.emplace_back(trial, cost);
  }
  return variant;
}

void Simulation::drain() {
  std::unique_lock lock(mutex_);
  const auto finished = std::exchange(inFlight_, {});
  lock.unlock();
  for (const auto& [trial, cost] : finished) {
    tuner->report(trial, static_cast<std::uint64_t>(cost * 1000));
  }
}

void Simulation::runBackground() {
  std::unique_lock lock(mutex_);
  const auto due = std::exchange(tasks_, {});
  lock.unlock();
  for (const auto& task : due) task();
}

const Variant* Simulation::run(const Call& call, int count) {
  const Variant* last = nullptr;
  for (int launch = 0; launch < count; ++launch) {
    last = enqueue(call);
    drain();
    runBackground();
  }
  return last;
}

void Simulation::exitAbruptly() {
  static auto& abandoned = *new std::vector<std::unique_ptr<Tuner>>;
  abandoned.push_back(std::move(tuner));
}

}  // namespace cuttle::test
