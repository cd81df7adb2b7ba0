import java.io.BufferedReader;
import java.io.InputStreamReader;

public final class Caller {
    static String answer(String line) {
        String[] cells = line.split(",");
        Model.Input input = new Model.Input();
        if (!cells[0].equals("-")) input.loanAmount = Model.encode(Model.FEATURE_LOAN_AMOUNT, cells[0]);
        if (!cells[1].equals("-")) input.classValue = Model.encode(Model.FEATURE_CLASS, cells[1]);
        if (!cells[2].equals("-")) input.town = cells[2];
        double[] x = Model.encode(input);
        return Model.CLASSES.get(Model.classify(x)) + " " + Model.predict(x)[1];
    }

    static void show(Double debt, Boolean paid, String opened) {
        Terms.Input input = new Terms.Input();
        if (opened != null) {
            input.debt = debt;
            input.paidIn = paid;
            input.openedOn = opened;
        }
        try {
            double[] x = Terms.encode(input);
            System.out.println(x[0] + " " + x[1] + " " + x[2]);
        } catch (IllegalArgumentException error) {
            System.out.println(error.getMessage());
        }
    }

    public static void main(String[] arguments) {
        show(0.0, true, "2024-02-29 09:30");
        show(null, false, "1969-12-31");
        show(null, null, null);
        show(null, null, "2023-02-29");
        String[] lines = new BufferedReader(new InputStreamReader(System.in)).lines().toArray(String[]::new);
        java.util.Arrays.stream(lines).parallel().map(Caller::answer).forEachOrdered(System.out::println);
        try {
            Model.predict(new double[] {Model.encode(0, "INF")});
        } catch (IllegalArgumentException error) {
            if (error.getMessage().equals("a row has 3 values, not 1")) System.out.println("refused");
        }
    }
}
