import { create } from "zustand";
import { asRefusal } from "../api";

export interface Message {
  text: string;
  help: string | null;
  isError: boolean;
}

export const useMessage = create<{ message: Message | null }>(() => ({ message: null }));

/** Shows a passing message. */
export function tell(text: string, help: string | null = null) {
  useMessage.setState({ message: { text, help, isError: false } });
}

/** Shows a refusal, an error or a sentence as a passing message. */
export function complain(error: unknown) {
  const { message, help } = asRefusal(error);
  useMessage.setState({ message: { text: message, help, isError: true } });
}
