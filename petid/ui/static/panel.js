// Runs once for each panel. Gradio supplies `element`, `trigger` and `watch`; panel.py, `actions`.
const BLANKS = { dog: "", other: "", consent: "", sample: "", finding: "" };

function act(source, typed = {}) {
  const { action, ask, ...subject } = source.dataset;
  if (actions.includes(action) && (!ask || window.confirm(ask))) {
    trigger(action, { ...BLANKS, ...subject, typed });
  }
}

element.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-action]");
  // The second half of a double click could land on a button that has just appeared.
  if (button && event.detail < 2) act(button);
});

element.addEventListener("submit", (event) => {
  event.preventDefault();
  const changed = [...event.target.elements].filter((f) => f.name && f.value !== f.defaultValue);
  act(event.target, Object.fromEntries(changed.map((field) => [field.name, field.value])));
});

watch("value", () => {
  // Gradio patches the page in place, which would leave one dog's typing in the next one's form.
  element.querySelectorAll("form").forEach((form) => form.reset());
  [...element.querySelectorAll("[data-reveal]")].pop()?.scrollIntoView({ block: "nearest" });
});
