const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const articles = all("article");
const [arrowOf, marksIn] = [new WeakMap(), new WeakMap()];

// An event's marks: it has several where another event or some evidence cuts it.
function marksOf(article, event) {
  if (!marksIn.has(article)) {
    const marks = [];
    for (const mark of all("mark", article)) {
      for (const number of mark.dataset.events.trim().split(" ")) (marks[number] ??= []).push(mark);
    }
    marksIn.set(article, marks);
  }
  return marksIn.get(article)[event] ?? [];
}

// Arrows run in the space between lines, and along the left margin to pass a line: never over text.
function drawArrows(article) {
  const svg = article.querySelector(".arrows");
  const origin = svg.getBoundingClientRect();
  const boxes = (event) =>
    marksOf(article, event).flatMap((mark) => [...mark.getClientRects()]).map((box) => ({
      left: box.left - origin.left, width: box.width,
      top: box.top - origin.top, bottom: box.bottom - origin.top,
    }));
  const taken = new Map();
  // The first lane of a gap that is free from `a` to `b`.
  function lane(gap, a, b) {
    const [from, to] = [Math.min(a, b) - 4, Math.max(a, b) + 4];
    const near = taken.get(gap) ?? taken.set(gap, []).get(gap);
    let n = 0;
    while (near.some((other) => other.n === n && other.from < to && from < other.to)) n++;
    near.push({ n, from, to });
    return n;
  }
  // A place of its own on a box's edge, on the side of where the arrow is going.
  function port(box, y, towards) {
    const side = towards < box.left + box.width / 2 ? -1 : 1;
    const n = lane(`${box.left} ${y} ${side}`, 0, 0);
    const reach = Math.min(Math.max(box.width / 2 - 6, 1), 30);
    return box.left + box.width / 2 + side * (reach - ((n * 8) % reach));
  }
  const track = (top, a, b) => top - 10 - (lane(Math.round(top / 8), a, b) % 3) * 4;
  const links = all("li", article).flatMap((item) => {
    const [causes, effects] = [boxes(item.dataset.from), boxes(item.dataset.to)];
    const ends = causes.flatMap((a) => effects.map((b) => {
      const overlap = a.left === b.left && a.top === b.top;
      return { item, a, b, far: overlap * 1e9 + Math.abs(a.top - b.top) * 1e3 + Math.abs(a.left - b.left) };
    }));
    return ends.sort((p, q) => p.far - q.far).slice(0, 1);
  });
  const paths = links.sort((p, q) => p.far - q.far).map(({ item, a, b }) => {
    const [upper, lower] = a.top <= b.top ? [a, b] : [b, a];
    const drop = lower.top - upper.top;
    const y0 = drop < 12 ? upper.top : upper.bottom;
    const x0 = port(upper, y0, drop < 70 ? lower.left : 0);
    const x1 = port(lower, lower.top, drop < 70 ? upper.left : 0);
    let turns;
    if (drop < 70) {
      const y = track(lower.top, x0, x1);
      turns = [[x0, y], [x1, y]];
    } else {
      const x = -5 - (lane("margin", y0, lower.top) % 4) * 3.5;
      const [ya, yb] = [track(upper.top + 46, x, x0), track(lower.top, x, x1)];
      turns = [[x0, ya], [x, ya], [x, yb], [x1, yb]];
    }
    const points = [[x0, y0], ...turns, [x1, lower.top]];
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("d", rounded(upper === a ? points : points.reverse()));
    path.classList.toggle("undirected", "undirected" in item.dataset);
    arrowOf.set(item, path);
    return path;
  });
  svg.replaceChildren(...paths);
}

function rounded(points) {
  const towards = ([x, y], [u, v]) => {
    const share = Math.min(0.5, 4 / Math.hypot(u - x, v - y));
    return [x + (u - x) * share, y + (v - y) * share];
  };
  const corners = points.slice(1, -1).map(
    (corner, i) => `L${towards(corner, points[i])} Q${corner} ${towards(corner, points[i + 2])}`);
  return `M${points[0]} ${corners.join(" ")} L${points.at(-1)}`;
}

// Only reports near the screen are drawn, and again whenever their lines may have moved.
const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => drawArrows(target)));
const near = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) resized[isIntersecting ? "observe" : "unobserve"](target);
}, { rootMargin: "600px" });
articles.filter((article) => article.querySelector("li")).forEach((article) => near.observe(article));
addEventListener("beforeprint", () => articles.forEach(drawArrows));

// Pointing at an event or a link picks out its arrows and their ends.
let lit = [];
document.querySelector("main").addEventListener("mouseover", ({ target }) => {
  lit.forEach((element) => element?.classList.remove("on"));
  const [article, source] = [target.closest("article"), target.closest("mark, li")];
  const events = source?.dataset.events?.split(" ") ?? [];
  lit = (source ? all("li", article) : []).flatMap((item) => {
    const ends = [item.dataset.from, item.dataset.to];
    if (item !== source && !ends.some((end) => events.includes(end))) return [];
    return [item, arrowOf.get(item), ...ends.flatMap((end) => marksOf(article, end))];
  });
  lit.forEach((element) => element?.classList.add("on"));
});

// The search box and a choice in the graph narrow the reports.
const [search, clear, shown] = all("nav > *");
let chosen = null;
function isChosen({ dataset: { cause, effect, undirected } }) {
  if (!chosen) return false;
  if ("node" in chosen) return chosen.node === cause || chosen.node === effect;
  const is = (a, b) => chosen.cause === a && chosen.effect === b;
  return is(cause, effect) || (undirected !== undefined && is(effect, cause));
}
function narrow() {
  const words = search.value.trim().toLowerCase();
  for (const article of articles) {
    article.hidden = (words && !article.textContent.toLowerCase().includes(words))
      || (chosen && !all("li", article).some(isChosen));
  }
  all("#graph [data-cause]").forEach((edge) => edge.classList.toggle("on", isChosen(edge)));
  clear.hidden = !chosen;
  if (chosen) clear.textContent = `${chosen.node ?? `${chosen.cause} → ${chosen.effect}`} ✕`;
  const n = articles.filter((article) => !article.hidden).length;
  shown.value = words || chosen ? `${n} of ${articles.length} reports` : "";
}
function choose({ target }) {
  const choice = target.closest("#graph [data-cause], [data-node]")?.dataset;
  if ((!choice && target !== clear) || articles.length === 1) return;
  chosen = choice === chosen ? null : choice;
  narrow();
}
search.addEventListener("input", narrow);
addEventListener("click", choose);
addEventListener("keydown", (event) => event.key === "Enter" && choose(event));

// In a notebook, the frame takes the page's height, up to a limit.
if (window.frameElement) {
  new ResizeObserver(() => {
    frameElement.style.height = `${Math.min(document.body.offsetHeight + 2, 800)}px`;
  }).observe(document.body);
}
