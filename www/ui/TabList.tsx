import "./tab-list.css";

const OFFSETS_BY_KEY: Record<string, number | undefined> = { ArrowLeft: -1, ArrowRight: 1 };

interface TabListProps {
  /** The accessible name. */
  label: string;
  tabs: { id: string; title: string }[];
  selectedId: string;
  onSelect(id: string): void;
}

/** A row of tabs. The arrow keys move the selection and the focus. */
export function TabList({ label, tabs, selectedId, onSelect }: TabListProps) {
  function handleKeyDown(event: KeyboardEvent, index: number) {
    const offset = OFFSETS_BY_KEY[event.key];
    if (!offset) return;
    event.stopPropagation();
    const newIndex = (index + offset + tabs.length) % tabs.length;
    onSelect(tabs[newIndex].id);
    (event.currentTarget as Element).parentElement?.querySelectorAll("button")[newIndex].focus();
  }

  return (
    <div class="tab-list" role="tablist" aria-label={label}>
      {tabs.map(({ id, title }, index) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === selectedId}
          tabIndex={id === selectedId ? 0 : -1}
          onClick={() => onSelect(id)}
          onKeyDown={(event) => handleKeyDown(event, index)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}
