// Keeps the page current. Everything works without this file, apart from that.

const PERIOD = Number(document.body.dataset.refresh) * 1000;
// A hidden tab still shows a failure in its title and icon, but refreshes less often to spare the lakehouse.
const PERIOD_WHEN_HIDDEN = 10 * PERIOD;
let isFetching = false;
let fetchedAt = Date.now();

const isInUse = () =>
  !getSelection().isCollapsed ||
  (document.hasFocus() && document.activeElement.matches("input, select")) ||
  document.querySelector("form[data-edited]");

async function refresh() {
  if (isFetching || (document.hidden && Date.now() - fetchedAt < PERIOD_WHEN_HIDDEN)) return;
  isFetching = true;
  fetchedAt = Date.now();
  const notice = document.getElementById("connection");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(4 * PERIOD) });
    // A form that holds something typed is kept: sending it leads through the sign-in and back to it.
    if (response.redirected || response.status === 401) return isInUse() || location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!page.getElementById("updated")) throw new Error("A proxy answered in the server's place.");
    notice.hidden = true;
    document.title = page.title;
    replace("favicon", page);
    if (!isInUse()) show(page);
  } catch {
    notice.hidden = false;
  } finally {
    isFetching = false;
  }
}

// Open sections, the lineage's scroll position and the keyboard's place all survive.
function show(page) {
  for (const details of document.querySelectorAll("details[id]")) {
    page.getElementById(details.id)?.toggleAttribute("open", details.open);
  }
  const focused = document.activeElement;
  const place = similarElements(focused).indexOf(focused);
  const scrolled = document.querySelector(".lineage")?.scrollLeft;
  replace("main", page);
  replace("updated", page);
  document.querySelector(".lineage")?.scrollTo(scrolled, 0);
  similarElements(focused)[place]?.focus({ preventScroll: true });
}

function replace(id, page) {
  document.getElementById(id).replaceWith(page.getElementById(id));
}

function similarElements(element) {
  const target = element.getAttribute("href");
  return [...document.getElementsByTagName(element.localName)].filter((each) => each.getAttribute("href") === target);
}

if (PERIOD) {
  setInterval(refresh, PERIOD);
  document.addEventListener("visibilitychange", refresh);
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.method === "post") target.form.dataset.edited = "";
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
  }
});

const lineage = document.querySelector(".lineage");
const own = lineage?.querySelector("[aria-current]").getBoundingClientRect();
lineage?.scrollBy(own.left + (own.width - innerWidth) / 2, 0);
