import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;

/** An item that works on a Latin-1 and a UTF-16 string, of 24 or 4,000 characters. */
abstract class Texts extends Item {
    final String narrow, wide;

    Texts(Size size, int smallSteps, int largeSteps) {
        super(size.of(smallSteps, largeSteps));
        narrow = text(size.of(24, 4_000), ' ');
        wide = text(size.of(24, 4_000), '\u2014');
    }
}

final class StringSearch extends Texts {
    private final String[] texts = {narrow + "end!", wide + "end!"};
    private final String widePattern = wide.substring(wide.lastIndexOf('\u2014')) + "end";

    StringSearch(Size size) {
        super(size, 2_000, 40);
    }

    @Override
    long step(int i) {
        String text = texts[i & 1];
        return text.indexOf('!', i & 3) + text.indexOf("end!", i & 3) + text.indexOf(widePattern);
    }
}

final class StringComparison extends Texts {
    private final String[] texts = {narrow + "a", narrow + "\u2014", wide + "a", wide + "b"};
    private final String[] copies = {narrow + "a", narrow + "b", wide + "a", wide + "c"};

    StringComparison(Size size) {
        super(size, 4_000, 200);
    }

    @Override
    long step(int i) {
        String text = texts[i & 3], copy = copies[i & 3];
        return text.compareTo(copy) + (text.equals(copy) ? 1 : 0);
    }
}

final class Concatenation extends Texts {
    Concatenation(Size size) {
        super(size, 1_000, 40);
    }

    @Override
    long step(int i) {
        String joined = "key " + i + ": " + narrow + ';';
        String built = new StringBuilder().append(joined).append(i).append(wide).toString();
        return built.length() + built.charAt(i & 15);
    }
}

/** To UTF-8 and back, by String and by a Charset's coders. */
final class Utf8 extends Texts {
    Utf8(Size size) {
        super(size, 400, 4);
    }

    @Override
    long step(int i) {
        return new String(narrow.getBytes(UTF_8), UTF_8).charAt(i & 15)
                + new String(wide.getBytes(UTF_8), UTF_8).charAt(i & 15)
                + UTF_8.decode(UTF_8.encode(narrow)).get(i & 15);
    }
}

final class Base64Coding extends Item {
    private final byte[] data;

    Base64Coding(Size size) {
        super(size.of(1_000, 20));
        data = bytes(size.of(30, 12_000));
    }

    @Override
    long step(int i) {
        data[7] = (byte) i;
        byte[] coded = Base64.getEncoder().encode(data);
        return coded[10] + Base64.getDecoder().decode(coded)[i & 15];
    }
}
