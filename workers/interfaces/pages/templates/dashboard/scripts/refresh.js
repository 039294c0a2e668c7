// Keeps the overview up to date. The header's menu is never replaced, and what is open or has the focus stays so.

const seconds = Number(document.currentScript.dataset.seconds);
const LIVE_PARTS = ["sections", "trouble", "figures"];
const FOCUSABLE = "a, summary";
let updatedAt = new Date();
let isLoading = false;

// The counts in a link's text may have changed, so a link is known by where it leads.
const isLike = (one, other) => one.tagName === other.tagName && one.getAttribute("href") === other.getAttribute("href");

function replace(part, fresh) {
  for (const details of part.querySelectorAll("details[id][open]")) fresh.querySelector(`#${details.id}`)?.setAttribute("open", "");
  const selection = getSelection();
  if (part.isEqualNode(fresh) || (!selection.isCollapsed && selection.containsNode(part, true))) return;
  const focused = document.activeElement;
  const likeFocused = (within) => [...within.querySelectorAll(FOCUSABLE)].filter((it) => isLike(it, focused));
  const place = likeFocused(part).indexOf(focused);
  part.replaceWith(fresh);
  if (place >= 0) (likeFocused(fresh)[place] ?? fresh.querySelector(FOCUSABLE))?.focus({ preventScroll: true });
}

async function refresh() {
  if (document.hidden || isLoading) return;
  isLoading = true;
  const stale = document.getElementById("stale");
  let problem = "Hotwash is not answering.";
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(4000 * seconds) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (page.getElementById("figures")) {
      for (const id of LIVE_PARTS) replace(document.getElementById(id), page.getElementById(id));
      updatedAt = new Date();
      problem = "";
    } else if (response.redirected) {
      problem = "You are signed out. Load the page again to sign in.";
    } else {
      problem = page.getElementById("said")?.textContent ?? problem;
    }
  } catch {
    // The notice below says so, and the next round tries again.
  }
  const notice = problem && `These figures are from ${updatedAt.toLocaleString()}. ${problem}`;
  if (stale.textContent !== notice) stale.textContent = notice;
  stale.hidden = !problem;
  isLoading = false;
}

setInterval(refresh, 1000 * seconds);
document.addEventListener("visibilitychange", refresh);
