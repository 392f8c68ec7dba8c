import { useEffect, useRef, useState } from "react";
import { asRefusal, download, type Refused, remarksOf, useServer } from "../api";
import { useLagging } from "../state";
import { requestFor, useChoices } from "./choices";

export interface Shown {
  view: string;
  /** One for each format. */
  texts: string[] | null;
  remarks: string[];
  refusal: Refused | null;
}

/**
 * A view of the latest model that can run. The server cannot drop a request half way, so one is asked at a time, and
 * those that have been overtaken by then are not sent.
 */
export function useShown(view: string, formats: string[]): { shown: Shown | null; isBusy: boolean } {
  const chosen = useChoices();
  const doc = useLagging((state) => state.runnable?.doc);
  const asked = useLagging((state) => JSON.stringify(requestFor(view, state, chosen)));
  const { isAway } = useServer();
  const [answer, setAnswer] = useState<(Shown & { doc: typeof doc; asked: string }) | null>(null);
  const queue = useRef(Promise.resolve());
  useEffect(() => {
    if (!doc || isAway) return;
    let isLatest = true;
    const request = JSON.parse(asked) as ReturnType<typeof requestFor>;
    const read = async (format: string) => {
      const answer = await download("show", { ...request, doc, format });
      return { text: await answer.text(), remarks: remarksOf(answer) };
    };
    queue.current = queue.current.then(async () => {
      if (!isLatest) return;
      const about = { view: request.view, doc, asked };
      await Promise.all(formats.map(read)).then(
        (all) => setAnswer({ ...about, texts: all.map(({ text }) => text), remarks: all[0].remarks, refusal: null }),
        (error: unknown) => setAnswer({ ...about, texts: null, remarks: [], refusal: asRefusal(error) }),
      );
    });
    return () => void (isLatest = false);
  }, [doc, asked, formats, isAway]);
  return {
    shown: doc && answer?.view === view ? answer : null,
    isBusy: doc !== undefined && (answer?.doc !== doc || answer.asked !== asked),
  };
}
