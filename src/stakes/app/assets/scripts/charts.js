// Fetches the charts that are in sight, one at a time, after the answer. The server draws them.
let isDrawing = false;

// Returns the key of the answer on the page, which is empty while that answer is out of date.
const currentAnswer = () => byId("app").dataset.answer;
// Returns the elements that hold charts.
const plots = () => [...document.querySelectorAll(".plot")];

// Marks the charts of older answers as old, and fetches new ones in turn for those that are in sight.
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

// Returns the first chart that is out of date and not in a collapsed section, if there is one.
function nextPlot() {
  const isWanted = (plot) => plot.dataset.answer !== currentAnswer() && !plot.closest("details:not([open])");
  return currentAnswer() && plots().find(isWanted);
}

// Puts the server's SVG into a chart's element, with a slider over it if the chart has one.
function showChart(plot, { svg, slider }) {
  const image = plot.querySelector("img") ?? plot.appendChild(new Image());
  image.alt = `Chart: ${plot.previousElementSibling.textContent}`;
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  if (slider) laySlider(plot.querySelector("input") ?? plot.appendChild(newSlider()), slider);
  else plot.querySelector("input")?.remove();
}

// Returns a new range input for picking a cutoff.
function newSlider() {
  return Object.assign(document.createElement("input"), { type: "range", id: "slider", ariaLabel: "Cutoff on the curve" });
}

// Lays the slider over the axes, so that a click, a drag or an arrow key picks a cutoff on the curve itself.
function laySlider(input, { min, max, step, left, right, top, bottom }) {
  Object.assign(input, { min, max, step });
  const percent = (share) => `${share * 100}%`;
  Object.assign(input.style, { left: percent(left), top: percent(top), width: percent(1 - left - right), height: percent(1 - top - bottom) });
  markCutoff(input);
}

// Moves the slider to the typed cutoff, or marks it idle if that is not on the curve.
function markCutoff(input) {
  const typed = Number(byId("cutoff").value.trim() || NaN);
  const isOnCurve = typed >= Number(input.min) && typed <= Number(input.max);
  input.classList.toggle("idle", !isOnCurve);
  if (isOnCurve && !input.matches(":active")) input.value = typed;
}
