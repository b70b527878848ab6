// Place a map's nodes: links pull, all nodes push, and in the end none covers another.
const ROUNDS = 250;

// Each node has a radius `r`, and gets `x` and `y`. One that has them from the date before stays near its place.
export function place(nodes, links, width, height) {
  const isSettled = nodes.filter((node) => "x" in node).length > nodes.length / 2;
  const room = Math.sqrt((width * height) / nodes.length) * 0.46;
  const degrees = nodes.map(() => 0);
  for (const [source, target] of links) for (const end of [source, target]) degrees[end] += 1;
  nodes.forEach((node, index) => {
    const reach = Math.sqrt((index + 0.5) / nodes.length) / 2;
    node.x ??= width * (0.5 + reach * Math.cos(index * 2.4));
    node.y ??= height * (0.5 + reach * Math.sin(index * 2.4));
  });
  for (let round = ROUNDS; round > 0; round--) {
    const moves = nodes.map((node) => ({ x: ((width / 2 - node.x) * height) / width / 1.2, y: ((height / 2 - node.y) * width) / height / 2.4 }));
    const push = (a, b, force) => {
      const [dx, dy] = [nodes[a].x - nodes[b].x, nodes[a].y - nodes[b].y];
      const apart = Math.hypot(dx, dy) || 1;
      const by = force(apart) / apart;
      for (const [end, sign] of [[a, 1], [b, -1]]) {
        moves[end].x += sign * dx * by;
        moves[end].y += sign * dy * by;
      }
    };
    for (let a = 0; a < nodes.length; a++) {
      for (let b = 0; b < a; b++) push(a, b, (apart) => (room * room) / apart + 40 * Math.max(nodes[a].r + nodes[b].r + 8 - apart, 0));
    }
    // A page that all link to would draw the whole map into a knot.
    for (const [a, b] of links) push(a, b, (apart) => (-2 * apart) / Math.sqrt(degrees[a] * degrees[b]));
    const most = ((isSettled ? 0.6 : 40) * round) / ROUNDS + 0.1;
    nodes.forEach((node, index) => {
      const scale = Math.min(most / Math.hypot(moves[index].x, moves[index].y), 0.2);
      node.x = Math.min(Math.max(node.x + moves[index].x * scale, 85), width - 85);
      node.y = Math.min(Math.max(node.y + moves[index].y * scale, node.r + 4), height - node.r - 20);
    });
  }
}
