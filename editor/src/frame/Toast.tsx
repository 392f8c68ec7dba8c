import { CircleAlert, Info, X } from "lucide-react";
import { useEffect } from "react";
import { useMessage } from "../state/messages";
import { IconButton, Prose } from "../theme";

const dismiss = () => useMessage.setState({ message: null });

export function Toast() {
  const { message } = useMessage();
  useEffect(() => {
    if (!message) return;
    const timer = setTimeout(dismiss, message.isError || message.help ? 10_000 : 4000);
    return () => clearTimeout(timer);
  }, [message]);
  const Icon = message?.isError ? CircleAlert : Info;
  return (
    <div aria-live="polite">
      {message && (
        <div className="toast" role={message.isError ? "alert" : "status"} aria-label="Message">
          <Icon size={18} aria-hidden />
          <div>
            <Prose text={message.text} />
            {message.help && (
              <div className="muted">
                <Prose text={message.help} />
              </div>
            )}
          </div>
          <IconButton icon={X} label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}
