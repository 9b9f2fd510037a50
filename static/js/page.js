// What every page does: the search shortcut, copy buttons, and parts that refresh themselves.

const REFRESH_MS = 2000;
const search = document.getElementById("search");

function announce(message) {
  document.getElementById("announcer").textContent = message;
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if (event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
  search.select();
});

// <button data-copy="ID"> copies the text of that element.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages served over plain HTTP by another host.
    source.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: now copy it";
  }
  announce(button.textContent);
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
});

// An element with an id and data-live is replaced by its newer self, until that is no longer live.
// If data-live has a value, the element stays for as long as that value does.
async function refresh() {
  const parts = document.querySelectorAll("[data-live]");
  if (!parts.length) return;
  const response = document.hidden ? null : await fetch(location.href).catch(() => null);
  if (response && response.status < 500) {
    const newer = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of parts) {
      const replacement = newer.getElementById(part.id);
      if (!replacement?.hasAttribute("data-live")) return location.reload();
      const same = part.dataset.live ? part.dataset.live === replacement.dataset.live : part.isEqualNode(replacement);
      if (same || part.contains(document.activeElement)) continue;
      part.replaceWith(replacement);
      replacement.dispatchEvent(new Event("refreshed", { bubbles: true }));
    }
  }
  setTimeout(refresh, REFRESH_MS);
}

setTimeout(refresh, REFRESH_MS);
