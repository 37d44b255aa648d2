// Calls, objects, strings and sorting: enough of each for the optimising compiler to take over.
function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

const counts = new Map();
for (let i = 0; i < 2000000; i++) {
  const key = "k" + (i % 50021);
  counts.set(key, (counts.get(key) || 0) + 1);
}
const points = Array.from({ length: 300000 }, (_, i) => ({ x: (i * 7919) % 100003, y: i }));
points.sort((a, b) => a.x - b.x);
console.log(fib(36), counts.size, points[1000].y, JSON.stringify(points).length);
