// Draws the model's SVG, and tells the kernel where it was pressed, in the picture's own units.
const DRAG_PAUSE = 60; // milliseconds, so that a drag cannot outrun the kernel

function render({ model, el }) {
  el.classList.add("d7-surface");
  el.tabIndex = 0;
  const overlay = document.createElementNS("http://www.w3.org/2000/svg", "g");
  const drawOverlay = () => (overlay.innerHTML = model.get("overlay"));
  const draw = () => {
    el.innerHTML = model.get("svg");
    el.firstElementChild?.append(overlay);
  };
  model.on("change:svg", draw);
  model.on("change:overlay", drawOverlay);
  draw();
  drawOverlay();

  let sent = {};
  const send = (event) => {
    const matrix = el.firstElementChild.getScreenCTM().inverse();
    model.send({ x: new DOMPoint(event.clientX, event.clientY).matrixTransform(matrix).x });
    sent = event;
  };
  const isDragged = (event) => el.hasPointerCapture(event.pointerId) && event.x !== sent.x;
  el.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    send(event);
    if (model.get("drags")) el.setPointerCapture(event.pointerId);
  });
  el.addEventListener("pointermove", (event) => {
    if (isDragged(event) && event.timeStamp - sent.timeStamp > DRAG_PAUSE) send(event);
  });
  el.addEventListener("pointerup", (event) => isDragged(event) && send(event));
  // After the notebook has taken the focus for its cell, so that the keys come here.
  el.addEventListener("click", () => el.focus({ preventScroll: true }));
}

export default { render };
