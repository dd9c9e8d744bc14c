// Draws each figure when it comes near the viewport, so that a long report opens at once.
document.addEventListener("DOMContentLoaded", () => {
  const draw = (figure) => {
    const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
    layout.font.color = getComputedStyle(figure).color;
    Plotly.newPlot(figure.querySelector(".plot"), data, layout, {
      responsive: true,
      displaylogo: false,
      modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
      toImageButtonOptions: { format: "svg", filename: figure.dataset.chart },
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
