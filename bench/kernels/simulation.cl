// A body is a position and a mass.
kernel void n_body(global const float4* bodies, global float4* pulls, local float4* tile, int n,
                   float softening) {
  float4 self = bodies[get_global_id(0)];
  float3 pull = 0.0f;
  int tileSize = get_local_size(0);
  for (int start = 0; start < n; start += tileSize) {
    tile[get_local_id(0)] = bodies[start + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < tileSize; j++) {
      float3 apart = tile[j].xyz - self.xyz;
      float inverse = rsqrt(dot(apart, apart) + softening);
      pull += apart * (tile[j].w * inverse * inverse * inverse);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  pulls[get_global_id(0)] = (float4)(pull, 0.0f);
}

// The potential on a plane of grid points, from every charge.
kernel void coulomb_grid(global const float* atoms, int count, global float* potential, int n,
                         float spacing) {
  int column = get_global_id(0), row = get_global_id(1);
  float x = column * spacing, y = row * spacing, z = -0.5f;
  float sum = 0.0f;
  for (int a = 0; a < count; a++) {
    float dx = x - atoms[4 * a], dy = y - atoms[4 * a + 1], dz = z - atoms[4 * a + 2];
    sum += atoms[4 * a + 3] / sqrt(dx * dx + dy * dy + dz * dz);
  }
  potential[row * n + column] = sum;
}

float normal(float x) { return 0.5f * erfc(-x * M_SQRT1_2_F); }

kernel void black_scholes(global const float* spots, global const float* strikes,
                          global const float* terms, global float* calls, float rate,
                          float volatility) {
  size_t i = get_global_id(0);
  float spot = 5.0f + 25.0f * spots[i], strike = 1.0f + 99.0f * strikes[i];
  float years = 0.25f + 10.0f * terms[i];
  float spread = volatility * sqrt(years);
  float d = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
  calls[i] = spot * normal(d) - strike * exp(-rate * years) * normal(d - spread);
}

typedef struct {
  float x, y, z;
  float vx, vy, vz;
} Particle;

kernel void move_particles(global Particle* particles, int count, float dt, float gravity) {
  int i = get_global_id(0);
  if (i >= count) return;
  particles[i].vz -= gravity * dt;
  particles[i].x += particles[i].vx * dt;
  particles[i].y += particles[i].vy * dt;
  particles[i].z += particles[i].vz * dt;
}

// Fourth-order Runge-Kutta on a damped oscillator an item.
kernel void runge_kutta(global const double* stiffness, global double* positions, int steps,
                        double dt, double damping) {
  size_t i = get_global_id(0);
  double k = stiffness[i];
  double2 state = (double2)(1.0, 0.0);
#define SLOPE(s) (double2)((s).y, -k * (s).x - damping * (s).y)
  for (int step = 0; step < steps; step++) {
    double2 a = SLOPE(state);
    double2 b = SLOPE(state + 0.5 * dt * a);
    double2 c = SLOPE(state + 0.5 * dt * b);
    double2 d = SLOPE(state + dt * c);
    state += dt / 6.0 * (a + 2.0 * b + 2.0 * c + d);
  }
  positions[i] = state.x;
}

// Steps until a random walk leaves an interval; neighbouring items finish at different times.
kernel void random_walk(global const uint* seeds, global int* lengths, int bound, int limit) {
  size_t i = get_global_id(0);
  uint state = seeds[i];
  int position = 0, steps = 0;
  while (abs(position) < bound && steps < limit) {
    state = state * 1664525u + 1013904223u;
    position += (state >> 31) ? 1 : -1;
    steps++;
  }
  lengths[i] = steps;
}
