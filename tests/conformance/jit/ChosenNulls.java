// A null check is made before a reference that was chosen from the checked one is read through.
public class ChosenNulls {
    int value;
    ChosenNulls other;

    public static void main(String[] args) {
        ChosenNulls first = new ChosenNulls(), second = new ChosenNulls();
        second.value = 5;
        int sum = 0, failures = 0;
        for (int i = 0; i < 200_000; i++) {
            first.value = i & 1;
            first.other = i < 199_990 ? second : null;
            try {
                sum += first.chosenValue();
            } catch (NullPointerException e) {
                failures++;
            }
        }
        System.out.println(sum + " " + failures);
    }

    int chosenValue() {
        ChosenNulls checked = other;
        int unused = checked.value;
        return (value == 0 ? checked : this).value;
    }
}
