import { Lock } from "lucide-react";
import type { Scene } from "../../protocol";
import { openLevel } from "../../state";
import { IconButton } from "../../theme";
import { type Action, onView, up } from "../commands";
import { useIsEditable } from "../state";
import { focusSurface } from "../viewport";

export function ActionButton({ action: { icon, label, keys, when, run } }: { action: Action }) {
  const onClick = () => {
    focusSurface();
    run();
  };
  return <IconButton icon={icon!} label={label} keys={keys[0]} disabled={!when()} onClick={onClick} />;
}

export function Toolbar({ scene: { crumbs, open, scope } }: { scene: Scene }) {
  // Which actions are possible depends on it.
  useIsEditable();
  return (
    <div className="bar">
      {up.when() && <ActionButton action={up} />}
      <nav aria-label="Breadcrumbs">
        <ol>
          {crumbs.map((crumb) => (
            <li key={crumb.open}>
              <button
                type="button"
                aria-current={crumb.open === open ? "page" : undefined}
                onClick={() => void openLevel(crumb.open).then(focusSurface)}
              >
                {crumb.label}
              </button>
            </li>
          ))}
        </ol>
      </nav>
      {scope ? (
        open && scope.model && <small className="muted">Changes apply to every {scope.model}</small>
      ) : (
        <small className="muted">
          <Lock size={12} aria-hidden /> Read only: defined in another file
        </small>
      )}
      <span className="spacer" />
      <div role="group" aria-label="View">
        {onView.map((action) => (
          <ActionButton key={action.label} action={action} />
        ))}
      </div>
    </div>
  );
}
