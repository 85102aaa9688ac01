import { useRef, useState } from "preact/hooks";
import type { Matrix, Plot } from "../client/index.ts";
import { formatError } from "../common/errors.ts";
import { downloadFile, downloadPng } from "../ui/download.ts";
import { Legend } from "./Legend.tsx";
import { MatrixChart } from "./MatrixChart.tsx";
import { PlotView } from "./PlotView.tsx";
import { buildStandaloneSvg, type ChartHeading, rasteriseSvg, serialiseSvg } from "./standaloneSvg.ts";

interface ExportableChartProps extends ChartHeading {
  view: Plot | Matrix;
  /** The name of the downloaded files, without an extension. */
  fileStem: string;
  buildCsv(): string;
}

/** A large chart, with buttons that download it as PNG, SVG or CSV. */
export function ExportableChart({ view, fileStem, buildCsv, title, subtitle }: ExportableChartProps) {
  const series = "series" in view ? view.series : [];
  const figureRef = useRef<HTMLElement>(null);
  const [errorMessage, setErrorMessage] = useState<string>();

  async function downloadImage(format: "png" | "svg") {
    const chart = figureRef.current?.querySelector("svg");
    if (!chart) return;
    try {
      const svg = buildStandaloneSvg(chart, series, { title, subtitle });
      if (format === "svg") downloadFile(`${fileStem}.svg`, serialiseSvg(svg));
      else downloadPng(`${fileStem}.png`, await rasteriseSvg(svg));
    } catch (error) {
      setErrorMessage(`The image was not saved. ${formatError(error)}`);
    }
  }

  return (
    <figure class="exportable-chart" ref={figureRef}>
      <figcaption>
        <h3>{title}</h3>
        <p>{subtitle}</p>
      </figcaption>
      {"cells" in view ? (
        <MatrixChart matrix={view} />
      ) : (
        <PlotView plot={{ ...view, drag: undefined }} canRotateLabels />
      )}
      <Legend series={series} />
      <div class="form-row download-buttons">
        <button type="button" onClick={() => downloadImage("png")}>
          Save PNG
        </button>
        <button type="button" onClick={() => downloadImage("svg")}>
          Save SVG
        </button>
        <button type="button" onClick={() => downloadFile(`${fileStem}.csv`, buildCsv())}>
          Save CSV
        </button>
      </div>
      {errorMessage && (
        <p class="warning" role="alert">
          {errorMessage}
        </p>
      )}
    </figure>
  );
}
