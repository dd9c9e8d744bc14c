// Draws each figure when it comes near the viewport, so that a long report opens at once.
document.addEventListener("DOMContentLoaded", () => {
  const draw = (figure) => {
    const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
    layout.font.color = getComputedStyle(figure).color;
    const plot = figure.querySelector(".plot");
    const image = { format: "svg", filename: figure.dataset.chart };
    // For print, whatever the page's colours are.
    figure.querySelector(".save").onclick = () => {
      const printed = { ...plot.layout, font: { ...layout.font, color: "#000" }, updatemenus: [] };
      const size = { width: plot.clientWidth, height: plot.clientHeight };
      Plotly.downloadImage({ data: plot.data, layout: printed }, { ...image, ...size });
    };
    Plotly.newPlot(plot, data, layout, {
      responsive: true,
      displaylogo: false,
      modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]],
    });
  };
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { isIntersecting, target } of entries) {
        if (!isIntersecting) continue;
        watcher.unobserve(target);
        draw(target);
      }
    },
    { rootMargin: "3000px" },
  );
  document.querySelectorAll("[data-chart]").forEach((figure) => watcher.observe(figure));
});
