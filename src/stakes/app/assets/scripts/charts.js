// Fetches the charts that are in sight, one at a time, after the answer. The server draws them.
let isDrawing = false;

const currentAnswer = () => byId("app").dataset.answer;
const plots = () => [...document.querySelectorAll(".plot")];

async function drawCharts() {
  for (const plot of plots()) plot.classList.toggle("old", plot.dataset.answer !== currentAnswer());
  if (byId("slider")) markCutoff(byId("slider"));
  if (isDrawing) return;
  isDrawing = true;
  try {
    for (let plot; (plot = nextPlot()); ) {
      const answer = currentAnswer();
      const chart = await ask("chart", { answer, place: plot.dataset.place });
      if (answer !== currentAnswer()) continue;
      if (!chart) break;
      showChart(plot, chart);
      plot.dataset.answer = answer;
      plot.classList.remove("old");
    }
  } catch (error) {
    showFailure(error);
  } finally {
    isDrawing = false;
  }
}

function nextPlot() {
  const isWanted = (plot) => plot.dataset.answer !== currentAnswer() && !plot.closest("details:not([open])");
  return currentAnswer() && plots().find(isWanted);
}

function showChart(plot, { svg, slider }) {
  const image = plot.querySelector("img") ?? plot.appendChild(new Image());
  image.alt = `Chart: ${plot.previousElementSibling.textContent}`;
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  if (slider) laySlider(plot.querySelector("input") ?? plot.appendChild(newSlider()), slider);
  else plot.querySelector("input")?.remove();
}

function newSlider() {
  return Object.assign(document.createElement("input"), { type: "range", id: "slider", ariaLabel: "Cutoff on the curve" });
}

// It lies over the axes, so that a click, a drag or an arrow key picks a cutoff on the curve itself.
function laySlider(input, { min, max, step, left, right, top, bottom }) {
  Object.assign(input, { min, max, step });
  const percent = (share) => `${share * 100}%`;
  Object.assign(input.style, { left: percent(left), top: percent(top), width: percent(1 - left - right), height: percent(1 - top - bottom) });
  markCutoff(input);
}

function markCutoff(input) {
  const typed = Number(byId("cutoff").value.trim() || NaN);
  const isOnCurve = typed >= Number(input.min) && typed <= Number(input.max);
  input.classList.toggle("idle", !isOnCurve);
  if (isOnCurve && !input.matches(":active")) input.value = typed;
}
