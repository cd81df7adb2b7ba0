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

    public static void main(String[] arguments) {
        String[] lines = new BufferedReader(new InputStreamReader(System.in)).lines().toArray(String[]::new);
        java.util.Arrays.stream(lines).parallel().map(Caller::answer).forEachOrdered(System.out::println);
        try {
            Model.predict(new double[] {Model.encode(0, "INF")});
        } catch (IllegalArgumentException error) {
            if (error.getMessage().equals("a row has 3 values, not 1")) System.out.println("refused");
        }
    }
}
