// Kernels so small that a row measures what surrounds them.

kernel void add(global uint* values, uint amount) { values[get_global_id(0)] += amount; }

// Keeps one group busy for a time that grows with `steps`.
kernel void spin(global uint* values, uint steps) {
  uint state = get_global_id(0);
  for (uint step = 0; step < steps; step++) state = (state ^ (state >> 15)) * 2654435761u + 1u;
  values[get_global_id(0)] = state;
}
