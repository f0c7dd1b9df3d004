// Sends the kernel the keys that are pressed within this widget's panel.
function render({ model, el }) {
  const listen = (event) => {
    const { key, target } = event;
    const isPlain = !(event.shiftKey || event.ctrlKey || event.altKey || event.metaKey);
    if (!isPlain || event.isComposing || !el.closest(".d7")?.contains(target)) return;
    if (target.matches("input, textarea, select")) {
      if (key !== "Enter" || !target.closest(".d7-form")) return;
      target.dispatchEvent(new Event("change", { bubbles: true })); // the value goes first
      model.send({ event: "submit" });
    } else if (model.get("wanted").includes(key) && !(key === "Enter" && target.matches("button"))) {
      model.send({ event: key });
    } else {
      return;
    }
    // Otherwise JupyterLab acts on the key too: a digit would make the cell a heading.
    event.preventDefault();
    event.stopPropagation();
  };
  window.addEventListener("keydown", listen, true);
  model.send({ event: "shown" });
  return () => {
    window.removeEventListener("keydown", listen, true);
    model.send({ event: "hidden" });
  };
}

export default { render };
