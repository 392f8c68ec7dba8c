import { create } from "zustand";

type Name = "saveAs" | "conflict" | "export" | "commands" | "shortcuts";

export const useDialog = create<{ shown: Name | null; exported: string }>(() => ({ shown: null, exported: "report" }));

export function showDialog(shown: Name | null) {
  useDialog.setState({ shown });
}

export const closeDialog = () => showDialog(null);

export function showExport(exported: string) {
  useDialog.setState({ shown: "export", exported });
}
