// Preact and htm. A value in a template is always set as text or as an attribute, and never parsed as markup.

export const html = htm.bind(preact.h);
export const render = preact.render;
export const createContext = preact.createContext;
export const useContext = preactHooks.useContext;
export const useEffect = preactHooks.useEffect;
export const useLayoutEffect = preactHooks.useLayoutEffect;
export const useMemo = preactHooks.useMemo;
export const useRef = preactHooks.useRef;
export const useState = preactHooks.useState;

/** `classes("row", { own: true, faint: false })` is "row own". */
export const classes = (always, sometimes) =>
  [always, ...Object.keys(sometimes).filter((name) => sometimes[name])].join(" ");

/** Listens while the component is shown, and always calls the handler of its latest render. */
export function useListener(target, type, handler) {
  const latest = useRef();
  latest.current = handler;
  useLayoutEffect(() => {
    const listener = (event) => latest.current(event);
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  }, [target, type]);
}

export function useSize(ref) {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const node = ref.current;
    const measure = () => setSize({ width: node.clientWidth, height: node.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(node);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}
