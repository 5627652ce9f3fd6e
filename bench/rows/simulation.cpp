#include <cmath>

#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;

void nBody(Job& job) {
  const int n = job.size(64, 512, 32768), group = job.size(32, 128);
  const auto bodies = job.random(4 * n);
  const auto pulls = job.output(4 * n);
  job.launch({n}, {group}, bodies, pulls, LocalBytes{group * sizeof(cl_float4)}, n, 0.01F);
  const auto pull = [&](size_t i) {
    if (i % 4 == 3) return 0.0;
    return sumOver(n, [&](size_t j) {
      const auto apart = [&](size_t axis) {
        return bodies[4 * j + axis] - bodies[i / 4 * 4 + axis];
      };
      const double squared =
          0.01 + sumOver(3, [&](size_t axis) { return apart(axis) * apart(axis); });
      return apart(i % 4) * bodies[4 * j + 3] / (squared * std::sqrt(squared));
    });
  };
  job.expect(pulls, pull, 1e-3);
}

void coulombGrid(Job& job) {
  const int n = job.size(16, 64, 768), count = job.size(10, 100, 1000);
  const float spacing = 1.0F / n;
  const auto atoms = job.random(4 * count);
  const auto potential = job.output(n * n);
  job.launch({n, n}, {8, 8}, atoms, count, potential, n, spacing);
  job.expect(potential, [&](size_t i) {
    const size_t row = i / n;
    return sumOver(count, [&](size_t a) {
      return atoms[4 * a + 3] / std::hypot(i % n * spacing - atoms[4 * a],
                                           row * spacing - atoms[4 * a + 1],
                                           0.5 + atoms[4 * a + 2]);
    });
  });
}

void blackScholes(Job& job) {
  const int n = job.size(256, 1 << 16, 24 << 20);
  const float rate = 0.02F, volatility = 0.3F;
  const auto spots = job.random(n), strikes = job.random(n), terms = job.random(n);
  const auto calls = job.output(n);
  job.launch({n}, {128}, spots, strikes, terms, calls, rate, volatility);
  job.expect(calls, [&](size_t i) {
    const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
    const double spot = 5 + 25 * spots[i], strike = 1 + 99 * strikes[i];
    const double years = 0.25 + 10 * terms[i], spread = volatility * std::sqrt(years);
    const double d = (std::log(spot / strike) + rate * years) / spread + spread / 2;
    return spot * normal(d) - strike * std::exp(-rate * years) * normal(d - spread);
  });
}

void moveParticles(Job& job) {
  const int count = job.size(100, 20'000, 8'000'000);
  const float dt = 0.01F, gravity = 9.81F;
  const auto fields = job.random(6 * count);
  job.launch({roundUp(count, 64)}, {64}, fields, count, dt, gravity);
  job.expect(fields, [&](size_t i) {
    const auto velocity = [&](size_t k) { return fields[k] - (k % 6 == 5 ? gravity * dt : 0); };
    return i % 6 < 3 ? fields[i] + velocity(i + 3) * dt : velocity(i);
  });
}

void rungeKutta(Job& job) {
  const int n = job.size(64, 4096, 1 << 20), steps = job.size(10, 50, 200);
  const double dt = 0.01, damping = 0.001;
  const auto stiffness = job.random<double>(n);
  const auto positions = job.output<double>(n);
  job.launch({n}, {}, stiffness, positions, steps, dt, damping);
  const auto exact = [&](size_t i) {
    const double decay = damping / 2, time = steps * dt;
    const double frequency = std::sqrt(stiffness[i] - decay * decay);
    return std::exp(-decay * time) *
           (std::cos(frequency * time) + decay / frequency * std::sin(frequency * time));
  };
  job.expect(positions, exact, 1e-8);
}

void randomWalk(Job& job) {
  const int n = job.size(64, 8192, 1 << 21), bound = job.size(4, 6, 12), limit = 1000;
  const auto seeds = job.random<cl_uint>(n);
  const auto lengths = job.output<int>(n);
  job.launch({n}, {64}, seeds, lengths, bound, limit);
  job.expect(lengths, [&](size_t i) {
    cl_uint state = seeds[i];
    int steps = 0;
    for (int position = 0; std::abs(position) < bound && steps < limit; ++steps) {
      state = state * 1664525U + 1013904223U;
      position += state >> 31 != 0 ? 1 : -1;
    }
    return steps;
  });
}

}  // namespace

void addSimulationRows(Rows& rows) {
  addKernelRows(rows, "simulation",
                {{"n_body", nBody},
                 {"coulomb_grid", coulombGrid},
                 {"black_scholes", blackScholes},
                 {"move_particles", moveParticles},
                 {"runge_kutta", rungeKutta},
                 {"random_walk", randomWalk}});
}

}  // namespace cuttle::bench
