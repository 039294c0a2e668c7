// Decides an item of a list without loading the page again, so the row keeps its place and no other moves under the
// pointer. Without this script the same forms work as plain forms.

const NO_ANSWER = "Hotwash did not answer, so this may not have been decided. It is safe to try again.";

async function send(form) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", headers: { Accept: "application/json" }, body });
  if (response.redirected) return { isSignedOut: true };
  if (response.ok) return response.json();
  const refusal = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("#said");
  return { tone: "bad", text: refusal?.textContent ?? "That failed. The service's log has the details." };
}

function tell(row, { tone, text }) {
  const outcome = row.querySelector(".outcome") ?? row.appendChild(document.createElement("p"));
  outcome.className = `outcome flash ${tone}`;
  outcome.setAttribute("role", tone === "good" ? "status" : "alert");
  outcome.textContent = text;
  row.classList.toggle("decided", tone === "good");
}

document.addEventListener("submit", async (event) => {
  const row = event.target.closest(".items > li");
  if (!row || !event.target.matches(".decision")) return;
  event.preventDefault();
  const enable = (isOn) => row.querySelectorAll("button").forEach((it) => (it.disabled = !isOn));
  enable(false);
  const answer = await send(event.target).catch(() => ({ tone: "bad", text: NO_ANSWER }));
  if (answer.isSignedOut) return location.reload();
  tell(row, answer);
  enable(answer.tone !== "good");
  // Each number keeps its room, as a badge that came, went or shrank could move the whole page.
  for (const number of answer.waiting ? document.querySelectorAll("[data-count]") : []) {
    const minWidth = `${number.getBoundingClientRect().width}px`;
    Object.assign(number.style, { display: "inline-block", boxSizing: "border-box", minWidth });
    number.textContent = answer.waiting[number.dataset.count].toLocaleString("en");
  }
});
