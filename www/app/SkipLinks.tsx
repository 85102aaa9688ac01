import "./skip-links.css";

const SKIP_TARGETS = [
  { label: "Model", selector: ".column.learner" },
  { label: "Results", selector: ".column.result" },
  { label: "Lesson", selector: "#lesson" },
];

/** Scrolls to the element and focuses it. A fragment link cannot do that, since the hash holds the settings. */
export function skipToElement(selector: string) {
  const element = document.querySelector<HTMLElement>(selector);
  element?.setAttribute("tabindex", "-1");
  element?.focus({ preventScroll: true });
  element?.scrollIntoView();
}

/** Buttons that skip down the long page of a phone. On a wide screen they are visible only while focused. */
export function SkipLinks() {
  return (
    <nav class="skip-links" aria-label="On this page">
      {SKIP_TARGETS.map(({ label, selector }) => (
        <button key={label} type="button" onClick={() => skipToElement(selector)}>
          {label} ↓
        </button>
      ))}
    </nav>
  );
}
