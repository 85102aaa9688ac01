/** SVG path data, on a grid of 16 by 16. */
const ICON_PATHS = {
  play: "M4.5 2.8v10.4l8.5-5.2z",
  pause: "M4.5 3v10h1.5V3zM10 3v10h1.5V3z",
  step: "M3.5 3.5v9l6.5-4.5zM12.5 3.5v9",
  restart: "M2.8 8.5a5.3 5.3 0 1 0 1.6-4.3L2.7 5.9M2.6 2.6V6H6",
  dice: "M4.5 2.5h7a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2v-7a2 2 0 0 1 2-2zM5.5 5.5h.01M8 8h.01M10.5 10.5h.01",
  download: "M8 2.5V10M4.8 7L8 10.2 11.2 7M3 13.5h10",
  link: "M6.5 9.5l3-3M7.3 4.5l1.2-1.2a3 3 0 0 1 4.2 4.2l-1.2 1.2M8.7 11.5l-1.2 1.2a3 3 0 0 1-4.2-4.2l1.2-1.2",
  sliders:
    "M2 4.5h6.5M11.5 4.5H14M2 11.5h2.5M7.5 11.5H14M10 3a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM6 10a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z",
  eye: "M1.5 8s2.3-4.5 6.5-4.5S14.5 8 14.5 8s-2.3 4.5-6.5 4.5S1.5 8 1.5 8zM8 6.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z",
};

/** A decorative icon in the current text colour. */
export function Icon({ name }: { name: keyof typeof ICON_PATHS }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICON_PATHS[name]} />
    </svg>
  );
}
