// Decides an item of a list without loading the page again, so the row keeps its place and no other moves under the
// pointer. Without this script the same forms work as plain forms.

async function send(form) {
  const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function tell(row, tone, text) {
  const outcome = row.querySelector(".outcome") ?? row.appendChild(document.createElement("p"));
  outcome.className = `outcome flash ${tone}`;
  outcome.setAttribute("role", tone === "good" ? "status" : "alert");
  outcome.textContent = text;
}

document.addEventListener("submit", async (event) => {
  const row = event.target.closest(".items > li");
  if (!row || !event.target.matches(".decision")) return;
  event.preventDefault();
  const enable = (isOn) => row.querySelectorAll("button").forEach((it) => (it.disabled = !isOn));
  enable(false);
  let page;
  try {
    page = await send(event.target);
  } catch {
    tell(row, "bad", "Hotwash did not answer, so this may not have been decided. It is safe to try again.");
    return enable(true);
  }
  if (page.querySelector("form.login")) return location.reload();
  const said = page.querySelector("#said");
  const isDone = Boolean(said?.matches(".good"));
  tell(row, isDone ? "good" : "bad", said?.textContent ?? "That failed. The service's log has the details.");
  row.classList.toggle("decided", isDone);
  enable(!isDone);
  // Only the numbers change, as a badge that came or went could move the whole page.
  for (const badge of document.querySelectorAll("nav .count")) {
    const now = page.querySelector(`nav [class="${badge.className}"]`);
    if (page.querySelector("nav")) badge.textContent = now?.textContent ?? "0";
  }
});
