kernel void jacobi_2d(global const float* in, global float* out, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= n || y >= n) return;
  int i = y * n + x;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
    out[i] = in[i];
  } else {
    out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
  }
}

#define AT(x, y, z) (((z) * ny + (y)) * nx + (x))

kernel void heat_3d(global const double* u, global double* next, int nx, int ny, int nz,
                    double dt, double dx) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x < 1 || y < 1 || z < 1 || x > nx - 2 || y > ny - 2 || z > nz - 2) return;
  double centre = u[AT(x, y, z)];
  double around = u[AT(x - 1, y, z)] + u[AT(x + 1, y, z)] + u[AT(x, y - 1, z)] +
                  u[AT(x, y + 1, z)] + u[AT(x, y, z - 1)] + u[AT(x, y, z + 1)];
  next[AT(x, y, z)] = centre + dt / (dx * dx) * (around - 6.0 * centre);
}

// An acoustic wave on a padded grid, to any order in space.
kernel void wave_2d(global const float* now, global const float* before, global float* next,
                    global const float* speed, constant float* weights, int radius, int pitch) {
  int i = (get_global_id(1) + radius) * pitch + get_global_id(0) + radius;
  float laplacian = 2.0f * weights[0] * now[i];
  for (int r = 1; r <= radius; r++) {
    laplacian += weights[r] * (now[i - r] + now[i + r] + now[i - r * pitch] + now[i + r * pitch]);
  }
  next[i] = 2.0f * now[i] - before[i] + speed[i] * speed[i] * laplacian;
}

// The low bit of a cell says whether it lives.
kernel void game_of_life(global const uchar* cells, global uchar* next, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  int neighbours = 0;
  for (int dy = -1; dy <= 1; dy++) {
    for (int dx = -1; dx <= 1; dx++) {
      if (dx == 0 && dy == 0) continue;
      neighbours += cells[(y + dy + height) % height * width + (x + dx + width) % width] & 1;
    }
  }
  next[y * width + x] = neighbours == 3 || (neighbours == 2 && (cells[y * width + x] & 1));
}

constant int stepX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int stepY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant float share[9] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                           1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

// Streams and collides on a periodic D2Q9 lattice.
kernel void lattice_boltzmann(global const float* in, global float* out, int n, float omega) {
  int x = get_global_id(0), y = get_global_id(1);
  float f[9];
  float density = 0.0f, ux = 0.0f, uy = 0.0f;
  for (int q = 0; q < 9; q++) {
    f[q] = in[(q * n + (y - stepY[q] + n) % n) * n + (x - stepX[q] + n) % n];
    density += f[q];
    ux += stepX[q] * f[q];
    uy += stepY[q] * f[q];
  }
  ux /= density;
  uy /= density;
  for (int q = 0; q < 9; q++) {
    float along = 3.0f * (stepX[q] * ux + stepY[q] * uy);
    float balance = share[q] * density * (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
    out[(q * n + y) * n + x] = f[q] + omega * (balance - f[q]);
  }
}
