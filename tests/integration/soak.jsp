<%-- Counts a request's words, and the session's. The soak test fills in the version. --%>
<%@ page contentType="text/plain" trimDirectiveWhitespaces="true" %>
<%@ page import="java.util.*, java.util.concurrent.*, java.util.stream.*" %>
<%!
    /** Makes a class loader that leaks easy to see. */
    static final byte[] BALLAST = "#".repeat(1 << 20).getBytes();

    /** Old objects that keep referring to young ones. */
    static final Map<String, String> REVERSED = new ConcurrentHashMap<>();

    static String reverse(String word) {
        if (REVERSED.size() > 20_000) {
            REVERSED.clear();
        }
        return REVERSED.computeIfAbsent(word, key -> new StringBuilder(key).reverse().toString());
    }
%>
<%
    List<String> words = List.of(request.getParameter("words").split(" "));
    Map<String, Long> counts = words.stream()
            .collect(Collectors.groupingBy(word -> reverse(word), TreeMap::new, Collectors.counting()));
    int total = words.size() + Objects.requireNonNullElse((Integer) session.getAttribute("total"), 0);
    session.setAttribute("total", total);
    if (request.getParameter("last") != null) {
        session.invalidate();
    }
    out.print(String.format("@VERSION@ %d %s", total, counts));
%>
