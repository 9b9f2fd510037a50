// The API's reference, and the buttons that make and revoke a token.

const form = document.getElementById("token");
const csrf = form ? { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value } : {};

// Its heading would repeat the page's, and its links lie inside buttons, where a screen reader misses them.
const plainer = ({ React }) => ({
  components: {
    InfoContainer: () => null,
    DeepLink: ({ text }) => React.createElement("span", { className: "name" }, text),
  },
});

SwaggerUIBundle({
  url: document.getElementById("schema").href,
  dom_id: "#reference",
  validatorUrl: null, // the default is a service on another host
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  syntaxHighlight: false,
  plugins: [plainer],
  requestInterceptor: (request) => {
    if (request.method && request.method !== "GET") Object.assign(request.headers, csrf);
    return request;
  },
});

// Swagger UI leaves the fields of parameters without a name.
const reference = document.getElementById("reference");
new MutationObserver(() => {
  for (const field of reference.querySelectorAll(".parameters :is(select, input):not([aria-label])")) {
    const { paramName, propertyName } = field.closest("tr").dataset;
    field.ariaLabel = paramName ?? propertyName;
  }
}).observe(reference, { childList: true, subtree: true });

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { token = "", detail } = await ask(event.submitter.value);
  document.getElementById("token-news").textContent = detail ?? "It is shown only this once:";
  document.getElementById("token-text").textContent = token;
  form.querySelector("[data-copy]").hidden = !token;
});

async function ask(method) {
  try {
    const response = await fetch(form.action, { method, headers: csrf });
    return response.status === 204 ? { detail: "You have no token now." } : await response.json();
  } catch {
    return { detail: "The server did not answer. Try again." };
  }
}
