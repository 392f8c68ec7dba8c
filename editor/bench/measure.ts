// The clocks run in the page, so that they count nothing of Playwright's own.

import type { Page } from "@playwright/test";

export function report(what: string, milliseconds: number[]) {
  const sorted = milliseconds.toSorted((a, b) => a - b);
  const at = (share: number) => `${sorted[Math.ceil(share * sorted.length) - 1].toFixed(1)} ms`;
  console.log(`${what}: median ${at(0.5)}, 95th percentile ${at(0.95)}, worst ${at(1)} (of ${sorted.length})`);
}

/**
 * From the browser's stamp on the input event that `act` causes, until the end of the first frame in which what `look`
 * sees in the page has changed.
 */
export async function latency(page: Page, event: string, look: () => unknown, act: () => Promise<unknown>) {
  const looker = await page.evaluateHandle<{ look: () => unknown }>(`({ look: ${look} })`);
  const clock = await page.evaluateHandle(
    ([event, { look }]) => {
      const before = look();
      const elapsed = new Promise<number>((resolve) => {
        const watch = (began: number) => {
          if (look() === before) return requestAnimationFrame(() => watch(began));
          // A message that is posted in a frame arrives once the page has painted that frame.
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = () => resolve(performance.now() - began);
          port2.postMessage(null);
        };
        const start = ({ timeStamp }: Event) => requestAnimationFrame(() => watch(timeStamp));
        addEventListener(event, start, { capture: true, once: true });
      });
      return { elapsed };
    },
    [event, looker] as const,
  );
  await act();
  return clock.evaluate(({ elapsed }) => elapsed);
}

/** The times between frames, with an event of the gesture at this point in each. It goes there and back, again and again. */
export function frameTimes(page: Page, gesture: "drag" | "wheel", [x, y]: [number, number]) {
  return page.evaluate(
    async ([gesture, x, y]) => {
      const [FRAMES, SWING] = [285, 30];
      const target = document.elementFromPoint(x, y)!;
      const common = { bubbles: true, cancelable: true, view: window, clientX: x, clientY: y };
      const stamps: number[] = [];
      for (let frame = 0, away = 0; frame < FRAMES; frame++) {
        await new Promise(requestAnimationFrame);
        stamps.push(performance.now());
        const direction = frame % (2 * SWING) < SWING ? 1 : -1;
        away += direction;
        target.dispatchEvent(
          gesture === "wheel"
            ? new WheelEvent("wheel", { ...common, deltaY: -60 * direction })
            : new MouseEvent("mousemove", { ...common, buttons: 1, clientX: x + 10 * away, clientY: y + 3 * away }),
        );
      }
      return stamps.slice(1).map((stamp, k) => stamp - stamps[k]);
    },
    [gesture, x, y] as const,
  );
}
